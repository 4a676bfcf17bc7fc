/* Whether a library can be preloaded into a command at all. */
#pragma once

#include <stdbool.h>

/* The file that would run: a script's interpreter. To be freed; NULL if there is none. */
char *program_find(const char *command);
/* False after one line that says why. A command that is missing passes: exec tells of that. */
bool program_can_be_profiled(const char *command);
