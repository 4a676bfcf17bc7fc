/*
 * Reads counters without the perf pages' full protocol. What a page says of its counter changes
 * only when the kernel rewrites the page, and each rewrite raises the page's lock. So a reading is
 * the counter plus a cached offset, and it is right if the locks are still what they were. Context:
 * hot path.
 */
#pragma once

#include "counters/group.h"

#define PMS_CACHED_MAX 4

struct pms_page_cache {
	/*
	 * The sum of the pages' locks when the cache was filled. Locks only rise, so any rewrite
	 * changes the sum.
	 */
	uint32_t locks;
	uint32_t selectors[PMS_CACHED_MAX]; /* for pms_arch_counter() */
	uint8_t spare_bits[PMS_CACHED_MAX]; /* high bits of a reading that are not the counter's */
	const volatile struct perf_event_mmap_page *pages[PMS_CACHED_MAX];
};

/* Whether this group, which is on the PMU, can be read through a cache. */
static inline bool pms_page_cache_suits(const struct pms_group *group)
{
	if (group->mode != PMS_GROUP_USER_READS || group->plan->has_shares ||
	    group->count > PMS_CACHED_MAX)
		return false;
	for (unsigned i = 0; i < group->count && PMS_ARCH_COUNTER_WIDTH != 0; i++)
		if (group->pages[i]->pmc_width != PMS_ARCH_COUNTER_WIDTH)
			return false;
	return true;
}

/* Reads counter i and sign-extends it. The caller adds the page's offset. */
PMS_INLINE uint64_t pms_page_cache_read(const struct pms_page_cache *cache, unsigned i)
{
	unsigned spare_bits =
		PMS_ARCH_COUNTER_WIDTH ? 64 - PMS_ARCH_COUNTER_WIDTH : cache->spare_bits[i];

	return (int64_t)(pms_arch_counter(cache->selectors[i]) << spare_bits) >> spare_bits;
}

/*
 * Whether no page has been rewritten since the cache was filled. Call it after reading the
 * counters.
 */
PMS_INLINE bool pms_page_cache_is_current(const struct pms_page_cache *cache, unsigned count)
{
	uint32_t locks = 0;

	pms_barrier();
#pragma GCC unroll 4
	for (unsigned i = 0; i < count; i++)
		locks += cache->pages[i]->lock;
	return locks == cache->locks;
}

/* Makes the cache stale, with an odd sum: a page's own thread only ever sees an even lock. */
PMS_INLINE void pms_page_cache_invalidate(struct pms_page_cache *cache)
{
	cache->locks = 1;
}
