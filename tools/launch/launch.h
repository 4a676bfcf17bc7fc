/* Runs a command with the library preloaded. */
#pragma once

#include <stdbool.h>

/* The path of libpmshim.so, allocated; or NULL after printing an error. */
char *launch_find_library(void);
/* Adds the library to LD_PRELOAD. Returns false after printing an error. */
bool launch_preload(void);
/* Waits for the command, passing signals on. Returns the status that a shell would give.
 * *started is its process id, or 0 if it could not be run. */
int launch_command(char **command, int *started);
