/* The calls that are running at the end of an interval. */
#pragma once

#include "render/render.h"

struct in_flight {
	UT_hash_handle hh;
	const struct callee *callee;

	uint64_t calls;
	uint64_t oldest_ns, pid, tid; /* the age of the oldest, and where it is */
};

void in_flight_add(struct in_flight **table, const struct thread *threads);
/* The oldest first. Prints nothing if there is none. */
void in_flight_print(const struct in_flight *table, const struct view *view);
void in_flight_sort(struct in_flight **table);
