/* Checks whether a library can be preloaded into a command. */
#pragma once

#include <stdbool.h>

/* The executable that would run, which for a script is its interpreter. Allocated, or NULL. */
char *program_find(const char *command);
/* NULL, or why the library cannot work in the executable: its word size, CPU, runtime or libc. */
const char *program_why_foreign(const char *path);
bool program_is_static(const char *path);
/* Returns false after printing why not. A missing command passes, and is reported when exec
 * fails. */
bool program_can_be_profiled(const char *command);
