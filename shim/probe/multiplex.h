/*
 * Chooses which of a thread's perf groups its probes read, and the reader that suits it. The kernel
 * rotates groups that do not fit on the PMU together, and the thread follows. Where the perf pages
 * cannot show the rotation, or several groups are on the PMU, the thread changes groups by the
 * clock.
 */
#pragma once

#include "thread/state.h"

/* In a slow section: after the thread's counters have been opened, and when they are closed. */
void pms_multiplex_start(struct pms_thread *thread);
void pms_multiplex_stop(struct pms_thread *thread);

/* Context: hot path, with the guard held. Pauses, and moves to a group that is on the PMU. */
void pms_multiplex_switch(struct pms_thread *thread);

/* For the general reader, at an entry: whether it is time for that. */
PMS_INLINE bool pms_multiplex_is_due(const struct pms_thread *thread)
{
	const struct pms_thread_cold *cold = thread->cold;
	const struct pms_group *group = cold->counters.active;

	if (cold->multiplex.by_clock && pms_clock_now() >= cold->multiplex.slice_ends)
		return true;
	if (group->mode == PMS_GROUP_USER_READS)
		return !group->pages[0]->index;
	if (group->mode == PMS_GROUP_SYSTEM_READS)
		return cold->counters.group_count > 1 && cold->readings.group_was_off;
	return cold->counters.group_count;
}
