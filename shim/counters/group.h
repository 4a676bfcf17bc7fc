/* One perf group, which counts for the thread that opened it. */
#pragma once

#include <linux/perf_event.h>

#include "arch/arch.h"
#include "events/events.h"

/*
 * A reading of a group is its values and the time that it has spent off the PMU. It counted all
 * through a call if that time did not change. In its place, this marks a reading that cannot be
 * used.
 */
#define PMS_UNREAD UINT64_MAX

struct pms_group_plan {
	unsigned count;
	bool has_shares; /* of the slots that lead it */
	bool pinned;
	uint8_t events[PMS_COUNTERS_MAX]; /* in their list */
	struct pms_event_code codes[PMS_COUNTERS_MAX];
};

enum pms_group_mode { PMS_GROUP_CLOSED, PMS_GROUP_USER_READS, PMS_GROUP_SYSTEM_READS };

struct pms_group {
	enum pms_group_mode mode;
	unsigned count;
	uint64_t
		generation; /* added to its time off the PMU, to keep older readings from pairing */
	/* A mapped page keeps its event alive, so that its descriptor can be closed. */
	const volatile struct perf_event_mmap_page *pages[PMS_COUNTERS_MAX];
	const struct pms_group_plan *plan;
	int fds[PMS_COUNTERS_MAX];
	uint64_t ids[PMS_COUNTERS_MAX];
	uint64_t calibration[PMS_COUNTERS_MAX]; /* the part of its totals that was spent on that */
	int map_error;
	bool lost; /* the program has closed its descriptor */
};

/* What read() gives. */
struct pms_group_totals {
	uint64_t count, enabled, running, values[PMS_COUNTERS_MAX];
};

/* All but the reads: signals blocked. Failure is a negative errno. */

/* Starts counting, by user reads if they are wanted and work. It stays closed on failure. */
int pms_group_open(struct pms_group *group, const struct pms_group_plan *plan, bool user_reads);
void pms_group_close(struct pms_group *group);
/* For a forked child, which inherits the descriptors but not the pages. */
void pms_group_close_descriptors(struct pms_group *group);
/* For a forked child that is still to read the pages: gives it blank ones. */
void pms_group_blank_pages(const struct pms_group *group);
/* Whether this thread's system call filter, if it has one, would let it live through an opening. */
bool pms_group_may_open(void);

/* Whether it is on the PMU at this moment. */
bool pms_group_is_running(struct pms_group *group);
/* Since it was opened. Another thread can learn them only while the group's own is off the CPU. */
bool pms_group_totals(struct pms_group *group, bool own, struct pms_group_totals *totals);

/* Context: hot path. Returns the time off the PMU, or PMS_UNREAD. */
uint64_t pms_group_read(struct pms_group *group, uint64_t *values);
/* Whether two readings of the slots are far enough apart for the shares between them to be known.
 */
bool pms_group_resolves(const struct pms_group *group, uint64_t elapsed, uint64_t slots);

PMS_INLINE bool pms_page_names_a_counter(uint32_t index)
{
	return index - 1 < PMS_ARCH_INDEX_MAX;
}

/* For a group with user reads. Its leader's lock has to be checked around this. */
PMS_INLINE uint64_t pms_group_time_off_pmu(const struct pms_group *group)
{
	return group->pages[0]->time_enabled - group->pages[0]->time_running + group->generation;
}

/* Context: signal. A read of a counter has faulted and was skipped, so its value is junk. */
void pms_group_note_fault(void);
