/*
 * Takes a thread's readings into thread->reading, and measures the library's work between two of
 * them. Context: hot path, with the guard held.
 */
#pragma once

#include "thread/state.h"

/* A change in a source's time off the PMU means that it missed a part of every open call. */
PMS_INLINE void pms_readings_note_off_pmu(struct pms_thread *thread, unsigned source,
					  uint64_t off_pmu)
{
	struct pms_reading_state *state = &thread->cold->readings;

	if (pms_likely(off_pmu == state->off_pmu[source]))
		return;
	state->group_was_off |= source == PMS_HARDWARE && state->off_pmu[source] != PMS_UNREAD;
	state->off_pmu[source] = off_pmu;
	pms_calls_miss(&thread->calls, source);
}

/*
 * Fills the page cache for the `count` counters of the active group. False if the group is off the
 * PMU. If a page is rewritten meanwhile, the cache is out of date at once, which its next use
 * shows.
 */
PMS_INLINE bool pms_readings_fill_cache(struct pms_thread *thread, unsigned count)
{
	struct pms_page_cache *cache = &thread->page_cache;
	const struct pms_group *group = thread->cold->counters.active;
	uint64_t *offsets = thread->cold->readings.page_offsets;
	uint32_t locks = 0;

	pms_page_cache_invalidate(cache);
#pragma GCC unroll 4
	for (unsigned i = 0; i < count; i++) {
		const volatile struct perf_event_mmap_page *page = group->pages[i];
		uint32_t index;
		uint64_t offset;

		locks += page->lock;
		index = page->index;
		if (pms_unlikely(!pms_page_names_a_counter(index, group->plan->uncommon_counters) ||
				 !page->cap_user_rdpmc))
			return false;
		cache->selectors[i] = index - 1;
		if (!PMS_ARCH_COUNTER_WIDTH)
			cache->spare_bits[i] = -page->pmc_width & 63;
		offset = page->offset;
		thread->overhead.of[1 + i].bias += offset - offsets[1 + i];
		offsets[1 + i] = offset;
	}
	pms_readings_note_off_pmu(thread, PMS_HARDWARE, pms_group_time_off_pmu(group));
	cache->locks = locks;
	return true;
}

/* The thread has been given another hardware group, or none, and the reader for it. */
void pms_readings_change_group(struct pms_thread *thread);

PMS_INLINE uint64_t pms_readings_overhead(const struct pms_thread *thread, unsigned column)
{
	return thread->cold->readings.page_offsets[column] - thread->overhead.of[column].bias;
}

/*
 * These work for any events. The dearest source is read furthest from the call, so that it stays
 * out of the others. The first leaves the clock for the caller to read, last of all.
 */
void pms_readings_take_events_before_call(struct pms_thread *thread);
void pms_readings_take_after_call(struct pms_thread *thread);

/*
 * Whatever runs from a pause to its resume is measured, and added to the overhead. With no call
 * open there is nothing to keep it out of, and no reading is taken.
 */
void pms_readings_pause(struct pms_thread *thread);
/* Begins the pause at thread->reading, which has just been taken. */
void pms_readings_pause_at_reading(struct pms_thread *thread);
void pms_readings_resume(struct pms_thread *thread);
/* Forgets a pause that will not be resumed. */
void pms_readings_cancel_pause(struct pms_thread *thread);
/* While paused, or with no call open: charges work that the pause's readings do not enclose. */
void pms_readings_charge(struct pms_thread *thread, enum pms_cost cost, int64_t count);
