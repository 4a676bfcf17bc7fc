/*
 * The index in which the probes look for a thread's row: an array with a slot for each scope that
 * has one row, and a two-way cache of the rows that keyed probes have used.
 */
#pragma once

#include "rt/pool.h"
#include "segment/row.h"

/* Old arrays stay mapped, so a probe that a signal interrupted may go on reading them. */
struct pms_row_index {
	struct pms_row **slots; /* NULL where the row is not yet known */
	struct pms_row **cache; /* an unused entry leads to a row that matches nothing */
	uint32_t slot_count, cache_mask;
};

/* The part of a row's hash that does not depend on its key. */
PMS_INLINE uint64_t pms_index_seed(pms_ref hook, pms_ref parent)
{
	return ((uint64_t)parent << 32 | hook) * 0x2545f4914f6cdd1d;
}

PMS_INLINE uint32_t pms_index_hash(uint64_t seed, uint64_t key)
{
	return pms_hash(key + seed);
}

PMS_INLINE uint32_t pms_row_hash(const struct pms_row *row)
{
	return pms_index_hash(pms_index_seed(row->hook, row->parent), row->key);
}

/* Not 0 if the row is not the one with this identity. It has no branch. */
PMS_INLINE uint64_t pms_row_differs(const struct pms_row *row, pms_ref hook, pms_ref parent,
				    uint64_t key)
{
	return (row->key ^ key) |
	       (((uint64_t)row->parent << 32 | row->hook) ^ ((uint64_t)parent << 32 | hook));
}

/* Context: hot path. Gives NULL on a miss. A hit costs the same in either of its two places. */
PMS_INLINE struct pms_row *pms_index_find(const struct pms_row_index *index, pms_ref hook,
					  pms_ref parent, uint64_t key)
{
	uint32_t at = pms_index_hash(pms_index_seed(hook, parent), key) & index->cache_mask;
	struct pms_row *row = index->cache[at];

	row = (struct pms_row *)pms_arch_select(pms_row_differs(row, hook, parent, key),
						(uintptr_t)row, (uintptr_t)index->cache[at ^ 1]);
	if (pms_unlikely(pms_row_differs(row, hook, parent, key)))
		return NULL;
	/* Keeps the test a branch, which is predicted, so that the probe need not wait for it. */
	pms_barrier();
	return row;
}

/* Context: hot path. */
void pms_index_cache(struct pms_row_index *index, struct pms_row *row);
/* Whether the cache is too small for so many rows, and could be larger. */
bool pms_index_cache_is_crowded(const struct pms_row_index *index, size_t row_count);

/* The rest needs signals blocked. */

/* Empties the index. It keeps the number of its slots. */
void pms_index_clear(struct pms_row_index *index);
/* False without memory. */
bool pms_index_reserve_slot(struct pms_row_index *index, struct pms_pool *pool, uint32_t slot);
void pms_index_grow_cache(struct pms_row_index *index, struct pms_pool *pool);
