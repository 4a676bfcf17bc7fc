/* What the library would hook in a program, and how. */
#pragma once

/* `symbols` is PMSHIM_SYMBOLS, or NULL for the default. Prints it, and returns the exit status. */
int hooks_list(const char *command, const char *symbols);
