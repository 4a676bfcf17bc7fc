/*
 * Turns successive reports of the same processes into intervals of time. The result is a profile of
 * its own, in which each interval is a process with one thread, and there are no call paths. A call
 * belongs to the interval in which it ended.
 */
#pragma once

#include "model/profile.h"

/* At this many, neighbours are joined in pairs. */
#define TIMELINE_INTERVALS_MAX 256

/* Initialise it with zeros. */
struct timeline {
	struct profile *profile;
	struct process model; /* what every interval's process is a copy of */
	struct period {
		uint64_t start_ns, end_ns; /* since 1970 */
		struct thread rows;
	} * periods; /* in order of time */
	size_t count;
	struct feed *feeds;
	struct thread whole; /* what the intervals have to add up to, but for the feeds */
};

void timeline_add_interval(struct timeline *timeline, uint64_t start_ns, uint64_t end_ns);
/* Adds what is new in the report since the last one of its process, to the interval with `when_ns`.
 */
void timeline_add(struct timeline *timeline, const struct profile *report, uint64_t when_ns);
/* The same for a saved snapshot, which may begin an interval. Give them in the order of their ends.
 */
void timeline_add_snapshot(struct timeline *timeline, const struct profile *report);
void timeline_join_neighbours(struct timeline *timeline);
/* Frees the timeline, and returns its intervals: allocated, or NULL if nothing was added. */
struct profile *timeline_finish(struct timeline *timeline);

/* When the last of the profile's processes ended, since 1970. */
uint64_t profile_end_ns(const struct profile *profile);
