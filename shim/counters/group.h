/* One perf group, which counts for the thread that opened it. */
#pragma once

#include <linux/perf_event.h>

#include "arch/arch.h"
#include "events/events.h"

/*
 * A reading of a group gives its values and its time off the PMU so far. If that time is the same
 * at a call's entry and return, the group counted during all of the call. PMS_UNREAD, in place of
 * that time, marks a reading that failed.
 */
#define PMS_UNREAD UINT64_MAX

struct pms_group_plan {
	unsigned count;
	bool has_shares; /* it has top-down shares, and its leader is the slots event */
	bool pinned;
	/*
	 * On a hybrid CPU, a bit for each PMS_ARCH_COUNTER_NUMBER that some kind of core lacks. The
	 * thread can move to such a core in the middle of a reading, where the read would fault.
	 */
	uint64_t uncommon_counters;
	uint8_t events[PMS_COUNTERS_MAX]; /* indexes into the pms_event_list */
	struct pms_event_code codes[PMS_COUNTERS_MAX];
};

enum pms_group_mode { PMS_GROUP_CLOSED, PMS_GROUP_USER_READS, PMS_GROUP_SYSTEM_READS };

struct pms_group {
	enum pms_group_mode mode;
	unsigned count;
	/* Added to the time off the PMU. Changing it invalidates all earlier readings. */
	uint64_t generation;
	/* A mapped page keeps its event alive, so that its descriptor can be closed. */
	const volatile struct perf_event_mmap_page *pages[PMS_COUNTERS_MAX];
	const struct pms_group_plan *plan;
	int fds[PMS_COUNTERS_MAX];
	uint64_t ids[PMS_COUNTERS_MAX];
	uint64_t calibration[PMS_COUNTERS_MAX]; /* what calibration added to its counts */
	int map_error;
	bool got_uncommon_counter; /* which is why it uses read() */
	bool lost;		   /* the program has closed its descriptor */
};

/* The layout of the result of read() on a group. */
struct pms_group_totals {
	uint64_t count, enabled, running, values[PMS_COUNTERS_MAX];
};

/* All these functions but the reads need signals blocked. Failure is a negative errno. */

/*
 * Opens the group and starts counting. It uses user reads (rdpmc) if `user_reads` is set and they
 * work. On failure the group stays closed.
 */
int pms_group_open(struct pms_group *group, const struct pms_group_plan *plan, bool user_reads);
void pms_group_close(struct pms_group *group);
/* For a forked child, which inherits the descriptors but not the pages. */
void pms_group_close_descriptors(struct pms_group *group);
/*
 * For a forked child in which an interrupted probe may still read the pages: maps zeros in their
 * place.
 */
void pms_group_blank_pages(const struct pms_group *group);
/* False if a seccomp filter would kill this thread for calling perf_event_open. */
bool pms_group_may_open(void);

/*
 * Opens a hardware event that never counts, and returns its descriptor. The kernel sets the PMU up
 * for its first event and takes that down after its last, so this spares it between others.
 */
int pms_group_hold_pmu(void);
/* The number of general counters in the kind of core whose PMU has this type. */
unsigned pms_group_general_counters(uint32_t type);

/* Whether it is on the PMU at this moment, and can be read. */
bool pms_group_is_running(struct pms_group *group);
/* Whether a pinned group has failed to fit. On another kind of core it only waits. */
bool pms_group_was_evicted(const struct pms_group *group);
bool pms_group_has_uncommon_counter(const struct pms_group *group);
/* The time of one user read, in nanoseconds. 0 unless the group is being read that way. */
uint64_t pms_group_read_time(const struct pms_group *group);
#define PMS_TRAPPED_NS 400 /* a read takes about 10 ns, and 1000 if a hypervisor traps it */
/*
 * Reads the counts since the group was opened. `own` is true in the thread that opened it. In
 * another thread, this may fail unless the owner is off the CPU.
 */
bool pms_group_totals(struct pms_group *group, bool own, struct pms_group_totals *totals);

/* Context: hot path. Returns the time off the PMU, or PMS_UNREAD. */
uint64_t pms_group_read(struct pms_group *group, uint64_t *values);
/*
 * Whether a call that took `elapsed` slots, with the counter now at `slots`, is long enough for its
 * top-down shares to be valid. Always true for a group without shares.
 */
bool pms_group_resolves(const struct pms_group *group, uint64_t elapsed, uint64_t slots);

/* Whether a page's index may be read, given the plan's `uncommon_counters`. */
PMS_INLINE bool pms_page_names_a_counter(uint32_t index, uint64_t uncommon)
{
	return index - 1 < PMS_ARCH_INDEX_MAX &&
	       !(uncommon >> PMS_ARCH_COUNTER_NUMBER(index - 1) & 1);
}

/*
 * Only for a group with user reads. The caller must check that the leader's page lock did not
 * change meanwhile.
 */
PMS_INLINE uint64_t pms_group_time_off_pmu(const struct pms_group *group)
{
	return group->pages[0]->time_enabled - group->pages[0]->time_running + group->generation;
}

/* Context: signal. A read of a counter has faulted and was skipped, so its value is junk. */
void pms_group_note_fault(void);
