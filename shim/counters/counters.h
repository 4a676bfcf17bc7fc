/*
 * counters/ reads the clock (clock.h) and perf events (group.h, page_cache.h, usage.h). schedule.h
 * packs the chosen events into groups, and setup.h records them in the arena.
 *
 * This header has one thread's open groups, and takes readings of them.
 */
#pragma once

#include "counters/clock.h"
#include "counters/setup.h"
#include "segment/process.h"

struct pms_reading {
	uint64_t off_pmu[PMS_SOURCES]; /* time off the PMU, or PMS_UNREAD */
	uint64_t values[PMS_COLUMNS_MAX];
};

struct pms_counters {
	struct pms_group *active; /* the hardware group that is being read, or `none` */
	unsigned lane;		  /* the lane of `active`; PMS_LANE_TIME for `none` */
	struct pms_setup *setup;
	unsigned group_count;
	/* On a hybrid CPU: the thread's CPU clock, and its value when the groups were opened. */
	int cpu_clock;
	uint64_t opened_at;
	uintptr_t valgrind_thread; /* its number in pmshim's Valgrind tool, or 0 */
	struct pms_group none, software, groups[PMS_GROUPS_MAX];
};

/*
 * Opens the chosen events for this thread. A group that fails is reported and left out. Returns
 * false if there is no memory. Needs signals blocked.
 */
bool pms_counters_open(struct pms_counters *counters);
void pms_counters_close(struct pms_counters *counters);
void pms_counters_close_descriptors(struct pms_counters *counters);
/* Whether the groups have to be opened again. */
bool pms_counters_are_outdated(const struct pms_counters *counters);

/*
 * As pms_group_totals(), for a hardware group, with its times brought up to date. `enabled` is 0 if
 * the pages tell of no time yet.
 */
bool pms_counters_totals(struct pms_counters *counters, unsigned index, bool own,
			 struct pms_group_totals *totals);

/*
 * The clock and the software events as the thread that has these counters would read them, for
 * another thread. They return false if that cannot be known.
 */
bool pms_counters_peek_clock(const struct pms_counters *counters, uint64_t *now);
bool pms_counters_peek_software(struct pms_counters *counters, struct pms_group_totals *totals);

/* The functions below may be called on the hot path. */

/* Whether a group that uses user reads has a counter that may not be read so. */
bool pms_counters_have_uncommon(const struct pms_counters *counters);
/*
 * The lane of the next group that is on the PMU, which may be the active one. PMS_LANE_TIME if
 * there is none.
 */
unsigned pms_counters_next_lane(struct pms_counters *counters);
/*
 * Switches to reading this lane's group. Earlier hardware readings can no longer be subtracted from
 * later ones, because the columns now hold other events.
 */
void pms_counters_activate(struct pms_counters *counters, unsigned lane);

/*
 * These read every event but time, at the start and at the end of a call. The hardware events are
 * read nearest to the call.
 */
void pms_counters_read_before(struct pms_counters *counters, struct pms_reading *reading);
void pms_counters_read_after(struct pms_counters *counters, struct pms_reading *reading);
uint64_t pms_counters_read_software(struct pms_counters *counters, uint64_t *values);

/* With PMSHIM_FENCE, waits for all earlier instructions to finish. */
PMS_INLINE void pms_counters_fence(void)
{
	if (pms_settings.fenced)
		pms_arch_fence();
}
