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

/* The problem of an event that opened but was never scheduled. */
extern const char system_never_ran[];

/* Opens and starts each uncore event on all its units. An event that fails on any unit is
 * dropped. */
void system_start(struct system_counts *counts, const struct pms_event_list *list);
/* Takes the readings and closes the events. */
void system_stop(struct system_counts *counts);
/* Writes the counts to a report's "system", and updates those events in its "events". */
void system_describe(const struct system_counts *counts, struct json_object *report);
void system_free(struct system_counts *counts);
