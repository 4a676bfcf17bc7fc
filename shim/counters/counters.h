/* A thread's open groups, and its readings. */
#pragma once

#include "counters/clock.h"
#include "counters/setup.h"
#include "segment/process.h"

struct pms_reading {
	uint64_t off_pmu[PMS_SOURCES]; /* see PMS_UNREAD */
	uint64_t values[PMS_COLUMNS_MAX];
};

struct pms_counters {
	struct pms_group *active; /* the hardware group that is being read, or `none` */
	unsigned lane;		  /* its lane, or that of time */
	struct pms_setup *setup;
	unsigned group_count;
	struct pms_group none, software, groups[PMS_GROUPS_MAX];
};

/* Signals blocked. What fails is reported and left out. False without memory. */
bool pms_counters_open(struct pms_counters *counters);
void pms_counters_close(struct pms_counters *counters);
void pms_counters_close_descriptors(struct pms_counters *counters);
/* Whether the groups have to be opened again. */
bool pms_counters_are_outdated(const struct pms_counters *counters);

/* Context: hot path, from here on. */

/* The lane of the next group that is on the PMU, which may be the active one; or that of time. */
unsigned pms_counters_next_lane(struct pms_counters *counters);
/* No reading so far pairs with a later one, since the columns now serve other events. */
void pms_counters_activate(struct pms_counters *counters, unsigned lane);

/* These read all but the clock, in the order that suits the start or the end of a call. */
void pms_counters_read_before(struct pms_counters *counters, struct pms_reading *reading);
void pms_counters_read_after(struct pms_counters *counters, struct pms_reading *reading);
uint64_t pms_counters_read_software(struct pms_counters *counters, uint64_t *values);

/* With PMSHIM_FENCE, waits for all earlier instructions to finish. */
PMS_INLINE void pms_counters_fence(void)
{
	if (pms_settings.fenced)
		pms_arch_fence();
}
