/*
 * A thread's rows. They lie in the arena, and a private uthash table finds them by scope, parent
 * row and key. The probes look in an index first: an array with a slot for each scope that has one
 * row, and a two-way cache of the rows that keyed probes have used.
 */
#pragma once

#include "rt/hash.h"
#include "stats/keys.h"

#define PMS_KEYS_MAX 131072

/* Old arrays stay mapped, so a probe that a signal interrupted may go on reading them. */
struct pms_row_index {
	struct pms_row **slots; /* NULL where the row is not yet known */
	struct pms_row **cache; /* an unused entry leads to a row that matches nothing */
	uint32_t slot_count, cache_mask;
};

struct pms_row_table {
	struct pms_row_entry *entries;
	struct pms_list *list; /* of the rows, in the thread's record */
	struct pms_pool *pool;
	unsigned keyed_count; /* rows with a key or a parent */
};

/* The part of a row's hash that does not depend on its key. */
PMS_INLINE uint64_t pms_rows_seed(pms_ref hook, pms_ref parent)
{
	return ((uint64_t)parent << 32 | hook) * 0x2545f4914f6cdd1d;
}

PMS_INLINE uint32_t pms_rows_hash(uint64_t seed, uint64_t key)
{
	return pms_hash(key + seed);
}

/* Not 0 if the row is not the one with this identity. It has no branch. */
PMS_INLINE uint64_t pms_row_differs(const struct pms_row *row, pms_ref hook, pms_ref parent,
				    uint64_t key)
{
	return (row->key ^ key) |
	       (((uint64_t)row->parent << 32 | row->hook) ^ ((uint64_t)parent << 32 | hook));
}

/* Context: hot path. Gives NULL on a miss. A hit takes as many instructions in either way. */
PMS_INLINE struct pms_row *pms_rows_find_cached(const struct pms_row_index *index, pms_ref hook,
						pms_ref parent, uint64_t key)
{
	uint32_t at = pms_rows_hash(pms_rows_seed(hook, parent), key) & index->cache_mask;
	struct pms_row *row = index->cache[at];

	row = (struct pms_row *)pms_arch_select(pms_row_differs(row, hook, parent, key),
						(uintptr_t)row, (uintptr_t)index->cache[at ^ 1]);
	if (pms_unlikely(pms_row_differs(row, hook, parent, key)))
		return NULL;
	/* Keeps the test a branch, which is predicted, so that the probe need not wait for it. */
	pms_barrier();
	return row;
}

/* Context: hot path. A model is the head of a row, with its identity, setup and flags filled in. */
struct pms_row *pms_rows_find(const struct pms_row_table *table, const struct pms_row *model);
void pms_rows_cache(struct pms_row_index *index, struct pms_row *row);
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

/* Empties the index. It keeps the number of its slots. */
void pms_rows_clear_index(struct pms_row_index *index);
/* False without memory. */
bool pms_rows_reserve_slot(struct pms_row_index *index, struct pms_pool *pool, uint32_t slot);
/* Whether the cache is too small for the table's rows, and could be larger. */
bool pms_rows_cache_is_crowded(const struct pms_row_index *index,
			       const struct pms_row_table *table);
void pms_rows_grow_cache(struct pms_row_index *index, struct pms_pool *pool);

/* With the arena lock. Keeps a row that is on no list, for the next of its size. */
void pms_rows_free(struct pms_row *row);
void pms_rows_free_piece(pms_ref ref);
/* In a forked child, where another thread may have left the free lists half-changed. */
void pms_rows_forget_free(void);
