/* Rewrites the names of parameters and fields in PMSHIM_SYMBOLS as loads, which the library can
 * read. */
#pragma once

#include "inspect/files.h"

bool rewrite_is_needed(const struct pms_selectors *list);
/* Returns the rewritten list, allocated; or NULL after printing an error. */
char *rewrite_symbols(const struct pms_selectors *list, struct program_file *files);
