/* Subtracts two snapshots of each process, to give a profile of the interval between them. */
#pragma once

#include "top/in_flight.h"

struct document;

/* Two reports of one process. Without `before`, all of `after` counts. */
struct span {
	const struct document *before, *after;
	uint64_t length_ns; /* becomes the duration of its process in the profile */
};

/* Initialise it with zeros. */
struct interval {
	struct profile profile;
	struct thread *threads; /* moved to the profile by interval_finish() */
	struct in_flight *in_flight;
};

/* False, adding no calls, if `after` is damaged or does not follow from `before`. */
bool interval_add(struct interval *interval, const struct span *span);
/* Completes the profile. Drops the events that measured no call in it, and their metrics. */
void interval_finish(struct interval *interval);
/* Call interval_finish() first. */
void interval_free(struct interval *interval);
