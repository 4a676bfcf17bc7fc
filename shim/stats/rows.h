/*
 * A thread's rows. They lie in the arena, and a private uthash table finds them by scope, parent
 * row and key. The probes look in an index first (index.h).
 */
#pragma once

#include "rt/hash.h"
#include "stats/index.h"
#include "stats/keys.h"

#define PMS_KEYS_MAX 131072

struct pms_row_table {
	struct pms_row_entry *entries;
	struct pms_list *list; /* of the rows, in the thread's record */
	struct pms_pool *pool;
	unsigned keyed_count; /* rows with a key or a parent */
};

/* Context: hot path. A model is the head of a row, with its identity, setup and flags filled in. */
struct pms_row *pms_rows_find(const struct pms_row_table *table, const struct pms_row *model);
size_t pms_rows_count(const struct pms_row_table *table);
/* Sets every row's count of open calls to 0, and ends any update that a lost probe had begun. */
void pms_rows_clear_open(const struct pms_row_table *table);

/* The rest needs signals blocked. Those that return a row return NULL without memory. */

/*
 * `lane_words` is the size of the setup's lanes. With `may_be_searched`, a signal has interrupted
 * a search of the table, which therefore keeps its buckets.
 */
struct pms_row *pms_rows_add(struct pms_row_table *table, struct pms_row *model,
			     unsigned lane_words, const struct pms_keys *keys,
			     bool may_be_searched);
/* Adds an empty row with the same key, name and size as `row`, and the identity of `model`. */
struct pms_row *pms_rows_add_like(struct pms_row_table *table, const struct pms_row *model,
				  const struct pms_row *row);
/* Adds a row for the thread's totals, which no search finds. */
struct pms_row *pms_rows_add_totals(struct pms_row_table *table, pms_ref setup,
				    unsigned lane_words);
/* Zeroed memory of whole cache lines, for a row or a piece; or 0. */
pms_ref pms_rows_take(size_t size);
void pms_rows_out_of_memory(void);

/* With the arena lock. Keeps a row that is on no list, for the next of its size. */
void pms_rows_free(struct pms_row *row);
void pms_rows_free_piece(pms_ref ref);
/* In a forked child, where another thread may have left the free lists half-changed. */
void pms_rows_forget_free(void);
