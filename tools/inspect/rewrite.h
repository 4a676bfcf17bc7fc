/* PMSHIM_SYMBOLS without names of fields, so that the library can read it. */
#pragma once

#include "inspect/files.h"

bool rewrite_is_needed(const struct pms_selectors *list);
/* The whole list with loads for fields, to be freed. NULL after a line that says why not. */
char *rewrite_symbols(const struct pms_selectors *list, struct program_file *files);
