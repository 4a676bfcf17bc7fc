/* The values of flags that several commands share. Each says in one line what is wrong. */
#pragma once

#include "render/render.h"

enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_MARKDOWN, FORMAT_JSON };
extern const char *const format_names[];

/* The index of optarg among the choices, which NULL ends; or -1. */
int flag_choice(const char *command, const char *flag, const char *const *choices);
/* Takes --limit as 'n', --sort as 's', --filter as 'F' and --raw as 'r', and getopt_long()'s
 * errors. It passes over any other flag. */
bool flag_of_view(struct view *view, int flag, char **arguments);
bool flag_count(const char *command, size_t *count);
/* Seconds, or a number with ms, s, m or h. */
bool flag_time(const char *command, const char *flag, bool may_be_zero, uint64_t *nanoseconds);
/* Whether arguments are left after the flags. */
bool has_paths(const char *command, int count);
bool has_output(const char *command, const char *output);
