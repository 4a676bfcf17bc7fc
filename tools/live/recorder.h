/* --interval: takes snapshots of the processes of a run, and adds the intervals to its report. */
#pragma once

#include <pthread.h>

#include "live/segment.h"
#include "model/timeline.h"

#define RECORDER_LEAST_NS 10000000

struct recorder {
	uint64_t interval_ns; /* the caller sets this, or leaves it 0 and nothing is recorded */
	uint64_t run;
	struct timeline timeline;
	uint64_t due_ns; /* since 1970 */
	pthread_t thread;
	int wake; /* an eventfd that ends the thread */
};

/* Returns false, after printing an error, if the interval is too short. */
bool recorder_check(const struct recorder *recorder, const char *command);
void recorder_begin(struct recorder *recorder);
/* How long it is until the interval ends, or UINT64_MAX. */
uint64_t recorder_wait_ns(const struct recorder *recorder);
/* Ends the interval if it is due, with a snapshot of each open segment. */
void recorder_step(struct recorder *recorder, const struct segments *segments);
/* These two do the above in a thread, for the segments of `run`. */
void recorder_start_thread(struct recorder *recorder, uint64_t run);
void recorder_stop_thread(struct recorder *recorder);
/* Takes the last report of a process, from the descriptor's offset. */
void recorder_add_last(struct recorder *recorder, int fd, const char *name);
/* Adds the intervals to the report at `path`, which may be NULL, and frees them. */
void recorder_finish(struct recorder *recorder, const char *path);
