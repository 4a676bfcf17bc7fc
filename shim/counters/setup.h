/*
 * The current choice of events, and its records in the arena. These functions need signals blocked.
 */
#pragma once

#include "counters/schedule.h"
#include "segment/records.h"

/*
 * A setup (see struct pms_setup_record). `layout` is a private copy of *record, which another
 * process could overwrite.
 */
struct pms_setup {
	const struct pms_choice *choice;
	struct pms_setup_record layout, *record;
	pms_ref ref;
	unsigned columns;
	bool keeps_log; /* for the traces of slow calls */
	const struct pms_costs *costs[PMS_LANES_MAX];
};

struct pms_choice {
	struct pms_schedule schedule;
	bool timed, user_reads;
	bool has_mixed_cores; /* a counter of one kind of core may not exist on another */
	bool reads_were_timed;
	uint8_t events[PMS_CHOSEN_MAX]; /* each event's index in the header */
	/* By the hardware groups' mode, whether the software group is open, and keeps_log. */
	struct pms_setup *setups[3][2][2];
};

extern PMS_HIDDEN struct pms_choice *pms_choice;

/*
 * Tests which of the events can be counted, reports those that cannot, and makes them the current
 * pms_choice. Needs the module lock.
 */
bool pms_setup_choose(const struct pms_event_list *list);
/* Keeps the events, but has the threads open them and calibrate again. */
void pms_setup_renew(void);
/*
 * The setup for reading `choice` in this way, which is created on first use. NULL without memory.
 */
struct pms_setup *pms_setup_for(struct pms_choice *choice, enum pms_group_mode mode, bool software);
/*
 * Notes in the report that the figures of this lane, and of those read with it, still include the
 * probe's cost.
 */
void pms_setup_mark_uncalibrated(const struct pms_setup *setup, unsigned lane);
/* Notes in the report that each read of a hardware event takes this long, as when it is trapped. */
void pms_setup_note_trapped_reads(const struct pms_choice *choice, uint64_t nanoseconds);
/* Threads may calibrate a lane at the same time. The costs of the first to finish are kept. */
void pms_setup_set_costs(struct pms_setup *setup, unsigned lane, const struct pms_costs *costs);

/* Calls that take longer than this many ns are now to be traced, or with 0, none. */
void pms_setup_set_slower_than(uint64_t nanoseconds);
uint64_t pms_setup_slower_than(void);

/* Root can switch user-space reads off at any time. The threads then move to read(). */
bool pms_setup_uses_user_reads(void);
void pms_setup_give_up_user_reads(void);
/* Whether user reads were ever chosen. Readings that have begun go on after they are given up. */
bool pms_setup_reads_may_fault(void);
/* The threads also move to read() when a group is given one of its plan's `uncommon_counters`. */
void pms_setup_avoid_uncommon_counters(void);
