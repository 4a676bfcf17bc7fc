/* Rewrites the items of PMSHIM_SYMBOLS that need debug information, so that the library can read
 * them: types as addresses, and parameters and fields as loads. Results are allocated. */
#pragma once

#include "inspect/files.h"

bool rewrite_is_needed(const struct pms_selectors *list);
/* Returns the whole list, rewritten for these files; or NULL after printing an error. */
char *rewrite_symbols(const struct pms_selectors *list, struct program_file *files);

/*
 * Returns an answer, as config/question.h describes it, for a program and its libraries; or NULL
 * after printing an error. With `more_may_come`, an item need not match in them.
 */
char *rewrite_answer_at_start(const struct pms_selectors *list, struct program_file *files,
			      bool more_may_come);
/* The same for one module. An item that cannot be resolved gets a warning and is left out. */
char *rewrite_answer(const struct pms_selectors *list, struct program_file *file);
