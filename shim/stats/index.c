#include "stats/index.h"

#define CACHE_ENTRIES_PER_ROW 16
#define CACHE_MIN 512
#define CACHE_MAX (1U << 20)
#define SLOTS_MIN 64

/* No scope's record lies at this offset. */
static struct pms_row no_row = {.hook = UINT32_MAX};

void pms_index_clear(struct pms_row_index *index)
{
	static struct pms_row *empty_cache[2] = {&no_row, &no_row};

	for (uint32_t i = 0; i < index->slot_count; i++)
		if (index->slots[i])
			index->slots[i] = NULL;
	index->cache_mask = 1;
	index->cache = empty_cache;
}

bool pms_index_reserve_slot(struct pms_row_index *index, struct pms_pool *pool, uint32_t slot)
{
	uint32_t count = PMS_MAX(2 * slot, SLOTS_MIN);
	struct pms_row **slots;

	if (slot < index->slot_count)
		return true;
	slots = PMS_POOL_NEW(pool, struct pms_row *, count);
	if (!slots)
		return false;
	/* Pages of the new array that hold no row stay untouched, and so take no memory. */
	for (uint32_t i = 0; i < index->slot_count; i++)
		if (index->slots[i])
			slots[i] = index->slots[i];
	index->slots = slots;
	index->slot_count = count;
	return true;
}

bool pms_index_cache_is_crowded(const struct pms_row_index *index, size_t row_count)
{
	return row_count * CACHE_ENTRIES_PER_ROW > index->cache_mask &&
	       4 * (index->cache_mask + 1UL) <= CACHE_MAX;
}

void pms_index_grow_cache(struct pms_row_index *index, struct pms_pool *pool)
{
	size_t size = PMS_MAX(4 * (index->cache_mask + 1UL), CACHE_MIN);
	struct pms_row **cache = PMS_POOL_NEW(pool, struct pms_row *, size);

	if (!cache)
		return;
	for (size_t i = 0; i < size; i++)
		cache[i] = &no_row;
	index->cache = cache;
	pms_barrier();
	index->cache_mask = size - 1;
}

void pms_index_cache(struct pms_row_index *index, struct pms_row *row)
{
	uint32_t at = pms_row_hash(row) & index->cache_mask;

	if (index->cache_mask == 1 || index->cache[at] == row)
		return;
	if (index->cache[at] != &no_row)
		index->cache[at ^ 1] = index->cache[at];
	index->cache[at] = row;
}
