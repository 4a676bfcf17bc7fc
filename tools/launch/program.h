/* Checks whether a library can be preloaded into a command. */
#pragma once

#include <stdbool.h>

/* The executable that would run, which for a script is its interpreter. Allocated, or NULL. */
char *program_find(const char *command);
/* Returns false after printing why not. A missing command passes, and is reported when exec
 * fails. */
bool program_can_be_profiled(const char *command);
