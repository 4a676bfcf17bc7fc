/* Finds out which of the chosen events this machine counts, and packs them into groups that fit. */
#pragma once

#include "counters/group.h"
#include "counters/usage.h"

#define PMS_GROUPS_MAX 32

struct pms_schedule {
	/* Read around every call: the kernel's events, and then those that perf would not count. */
	struct pms_group_plan software;
	unsigned usage_count;
	uint8_t usage_events[PMS_COUNTERS_MAX], usage_kinds[PMS_COUNTERS_MAX];

	/* The kernel gives these turns on the PMU, and each call is read by one that is on it. */
	struct pms_group_plan groups[PMS_GROUPS_MAX];
	unsigned group_count, widest;
	bool user_reads;
	bool overlaps; /* some can be on it together, so a thread has to give them turns too */

	/* For each event of the list. */
	struct pms_fate {
		const char *source; /* NULL when it is not counted */
		const char *reason; /* why not, or not in a better way */
		const char
			*if_still; /* the reason to call it not supported, should it never move */
	} fates[PMS_CHOSEN_MAX];
};

/* The reason for every event, where opening one would be fatal. */
extern const char pms_schedule_filter_kills[];

/* Signals blocked, and 8 KiB of stack. Opens events in this thread, and closes them again. */
void pms_schedule_make(struct pms_schedule *schedule, const struct pms_event_list *list);
