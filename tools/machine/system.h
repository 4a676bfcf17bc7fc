/* Counts the events of uncore units over a whole command, from outside it. */
#pragma once

#include <json-c/json.h>

#include "events/events.h"

struct system_counts {
	const struct pms_event_list *list;
	struct system_counter *counters;
	size_t count;
	const char *problems[PMS_CHOSEN_MAX]; /* by the event's place in the list */
	bool wanted;			      /* the list has such events */
};

/* One of the problems. */
extern const char system_never_ran[];

/* Opens each on all its units and starts them. One that fails on any is counted on none. */
void system_start(struct system_counts *counts, const struct pms_event_list *list);
/* Takes the readings and closes the events. */
void system_stop(struct system_counts *counts);
/* Sets `system` in a report, and what its `events` say of these. */
void system_describe(const struct system_counts *counts, struct json_object *report);
void system_free(struct system_counts *counts);
