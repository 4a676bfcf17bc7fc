/* Does for the library what needs debug information or the network, on behalf of 'pmshim run'. */
#pragma once

#include "inspect/files.h"

/* Call this before the command starts. It borrows both. False after printing an error. */
bool resolver_start(const struct pms_selectors *list, const char *command);
/* Why an item matched nothing: what the program's debug information says, or else `advice`. */
const char *resolver_advice(const char *item, const char *advice);

/* Downloads the debug files that the items may need, if DEBUGINFOD_URLS names a server. */
void resolver_fetch_symbols(const struct pms_selectors *list, struct program_file *files,
			    struct pms_pool *pool);
