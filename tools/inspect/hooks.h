/* 'pmshim list symbols': what the library would hook in a program, and how. */
#pragma once

/* Prints the list, and returns the exit status. `symbols` is as in PMSHIM_SYMBOLS, or NULL for the
 * default. */
int hooks_list(const char *command, const char *symbols);
