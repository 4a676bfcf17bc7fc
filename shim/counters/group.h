/* One perf group, which counts for the thread that opened it. */
#pragma once

#include <linux/perf_event.h>

#include "arch/arch.h"
#include "common/events.h"

/* The `gap` of a reading that cannot be used. */
#define PMS_UNREAD UINT64_MAX

struct pms_reading {
	uint64_t value;
	/* Time spent off the PMU. An event counted all through a call if this did not change. */
	uint64_t gap;
};

enum pms_group_mode { PMS_GROUP_CLOSED, PMS_GROUP_USER_READS, PMS_GROUP_SYSTEM_READS };

struct pms_group {
	enum pms_group_mode mode;
	unsigned count;
	/* A mapped page keeps its event alive, so that its descriptor can be closed. */
	const volatile struct perf_event_mmap_page *pages[PMS_COUNTERS_MAX];
	int fds[PMS_COUNTERS_MAX];
	uint64_t ids[PMS_COUNTERS_MAX];
	uint64_t generation; /* added to each gap, so that readings of two openings never pair */
	int map_error;
};

/* All but the reads: signals blocked. Failure is a negative errno. */

/* Adds an event to a group that is all zeros or still being built. */
int pms_group_add(struct pms_group *group, const struct pms_event_code *code, bool user_reads);
/* Starts counting, by user reads if they are wanted and work. Closes the group on failure. */
int pms_group_start(struct pms_group *group, bool user_reads);
void pms_group_close(struct pms_group *group);
/* For a forked child, which inherits the descriptors but not the pages. */
void pms_group_close_descriptors(struct pms_group *group);
/* For a forked child that is still to read the pages: gives it blank ones. */
void pms_group_blank_pages(const struct pms_group *group);
/* The same system call as pms_group_add(), made so that it fails. */
void pms_group_attempt_open(void *unused);

/* False if the program has closed the group's descriptor. */
bool pms_group_read_by_system(const struct pms_group *group, struct pms_reading *readings);

/*
 * Context: hot path. A reading that the kernel disturbed is given up, not retried: a retry would
 * add its own instructions to every call that is open.
 */
PMS_INLINE struct pms_reading pms_page_read(const volatile struct perf_event_mmap_page *page)
{
	uint32_t sequence = page->lock, index = page->index;
	uint64_t gap = page->time_enabled - page->time_running, offset = page->offset;
	unsigned spare_bits = -page->pmc_width & 63;
	uint64_t raw;

	if (pms_unlikely(index - 1 >= PMS_ARCH_INDEX_MAX || !page->cap_user_rdpmc))
		return (struct pms_reading){0, PMS_UNREAD};
	raw = pms_arch_counter(index, &sequence);
	return (struct pms_reading){offset + ((int64_t)(raw << spare_bits) >> spare_bits),
				    gap | -(uint64_t)(page->lock != sequence)};
}

PMS_INLINE bool pms_group_read(const struct pms_group *group, struct pms_reading *readings)
{
	if (group->mode != PMS_GROUP_USER_READS)
		return !group->count || pms_group_read_by_system(group, readings);
	for (unsigned i = 0; i < group->count; i++)
		readings[i] = pms_page_read(group->pages[i]);
	return true;
}
