/* Sums the rows of threads that have exited, so that many short threads take no more room. */
#pragma once

#include "stats/rows.h"

/*
 * With the arena lock. Adds each row on `rows` to its like in `sums`, and frees it. Without memory
 * it returns false, and has added nothing.
 */
bool pms_fold_rows(struct pms_row_table *sums, struct pms_list *rows);
