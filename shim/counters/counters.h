/* A thread's open groups, and its readings. */
#pragma once

#include "counters/clock.h"
#include "counters/setup.h"

enum { PMS_HARDWARE, PMS_SOFTWARE };

struct pms_reading {
	uint64_t gaps[2];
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
/* Keeps every reading of the active group so far from pairing with a later one. */
void pms_counters_spoil(struct pms_counters *counters);
void pms_counters_activate(struct pms_counters *counters, unsigned lane);

/* The dearest source is read furthest from the call, so that it stays out of the others. */
void pms_counters_read_before(struct pms_counters *counters, struct pms_reading *reading);
void pms_counters_read_after(struct pms_counters *counters, struct pms_reading *reading);
uint64_t pms_counters_read_software(struct pms_counters *counters, uint64_t *values);

PMS_INLINE bool pms_gaps_pair(uint64_t first, uint64_t second)
{
	return first == second && second != PMS_UNREAD;
}
