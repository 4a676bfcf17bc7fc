/*
 * Finds out which of the chosen events this machine can count, and packs them into perf groups that
 * fit the PMU. It does so by opening trial groups, since the kernel does not say how many counters
 * are free or which events conflict.
 */
#pragma once

#include "counters/group.h"
#include "counters/usage.h"

#define PMS_GROUPS_MAX 32

struct pms_schedule {
	/* Read around every call: a group of software events, and those taken from getrusage. */
	struct pms_group_plan software;
	unsigned usage_count;
	uint8_t usage_events[PMS_COUNTERS_MAX], usage_kinds[PMS_COUNTERS_MAX];

	/* Under Valgrind, these take the place of both. */
	unsigned valgrind_count;
	uint8_t valgrind_events[PMS_COUNTERS_MAX], valgrind_kinds[PMS_COUNTERS_MAX];

	/* The kernel multiplexes these groups. A call is measured by one that is on the PMU. */
	struct pms_group_plan groups[PMS_GROUPS_MAX];
	unsigned group_count, widest;
	bool user_reads;
	/* Several groups fit on the PMU at once, so the thread must switch among them itself. */
	bool overlaps;

	/* How each event of the list is counted. */
	struct pms_fate {
		const char *source;   /* NULL when it is not counted */
		const char *reason;   /* why it is not counted, or is counted in a slower way */
		const char *if_still; /* why it is unsupported, if it stays at zero */
	} fates[PMS_CHOSEN_MAX];
};

#define PMS_ALLOW_USER_READS "run '" PMS_ARCH_USER_READS_COMMAND "'"

/* Why read() is used on a hybrid CPU, and what to do. */
#define PMS_UNCOMMON_COUNTER                                                                       \
	"an event has a counter that another kind of core lacks, where " PMS_ARCH_COUNTER_READ     \
	" would fault; read fewer events, and stop other users of the PMU"

/* The reason given for every event when a seccomp filter would kill for perf_event_open. */
extern const char pms_schedule_filter_kills[];

/* Needs signals blocked, and 8 KiB of stack. Opens events in this thread and closes them again. */
void pms_schedule_make(struct pms_schedule *schedule, const struct pms_event_list *list);
