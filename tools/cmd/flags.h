/* The values of flags that several commands share. Each says in one line what is wrong. */
#pragma once

#include "rt/base.h"

/* The index of optarg among the choices, which NULL ends; or -1. */
int flag_choice(const char *command, const char *flag, const char *const *choices);
/* Whether arguments are left after the flags. */
bool has_paths(const char *command, int count);
bool has_output(const char *command, const char *output);
