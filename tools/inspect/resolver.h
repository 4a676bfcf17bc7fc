/* Does for the library what needs debug information or the network, on behalf of 'pmshim run'. */
#pragma once

#include "inspect/program_file.h"

/* Downloads the debug files that the items need into debuginfod's cache. */
void resolver_fetch_symbols(const struct pms_selectors *list, struct program_file *files,
			    struct pms_pool *pool);
/* Call this before the command starts. False after printing an error. */
bool resolver_start(const struct pms_selectors *list, const char *command);
