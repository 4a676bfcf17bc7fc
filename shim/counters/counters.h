/*
 * A thread's readings. Column 0 is time; then come the hardware events, as one group, and the
 * software events, as another, because those cannot be read from user space.
 */
#pragma once

#include "counters/clock.h"
#include "counters/group.h"

enum { PMS_HARDWARE, PMS_SOFTWARE, PMS_GROUP_KINDS };

struct pms_counters {
	struct pms_group groups[PMS_GROUP_KINDS];
};

/* Context: setup. Tries each event, and enters in the arena how it is read, or why not. */
void pms_counters_init(const struct pms_event_list *list);

/* Signals blocked. Opens this thread's groups; what fails is reported, and reads as unread. */
void pms_counters_open(struct pms_counters *counters);
void pms_counters_close(struct pms_counters *counters);

/* Root can switch user-space reads off at any time. The threads then move to read(). */
bool pms_counters_use_user_reads(void);
void pms_counters_give_up_user_reads(void);
/* Whether the groups have to be opened again for that reason. */
bool pms_counters_are_outdated(const struct pms_counters *counters);

/*
 * Context: hot path. The dearest source is read furthest from the call, so that it stays out of
 * the others. False if the groups have to be opened again.
 */
PMS_INLINE bool pms_counters_read_before(const struct pms_counters *counters,
					 struct pms_reading *readings)
{
	const struct pms_group *hardware = &counters->groups[PMS_HARDWARE];
	bool whole =
		pms_group_read(&counters->groups[PMS_SOFTWARE], readings + 1 + hardware->count);

	whole &= pms_group_read(hardware, readings + 1);
	readings[0] = (struct pms_reading){pms_clock_now(), 0};
	return whole;
}

PMS_INLINE void pms_counters_read_after(const struct pms_counters *counters,
					struct pms_reading *readings)
{
	const struct pms_group *hardware = &counters->groups[PMS_HARDWARE];

	readings[0] = (struct pms_reading){pms_clock_now(), 0};
	pms_group_read(hardware, readings + 1);
	pms_group_read(&counters->groups[PMS_SOFTWARE], readings + 1 + hardware->count);
}
