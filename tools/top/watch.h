/* Follows a process and its workers from one snapshot to the next. It never resets them. */
#pragma once

#include "segment/request.h"
#include "top/interval.h"

/* Set `pid`, and leave the rest zero. */
struct watch {
	int pid;
	struct member *members;
	struct former_member *former_members;
	uint64_t
		searched_ns; /* when it last looked for the reports of exited workers, since 1970 */
	uint64_t listed_ns;  /* when it last looked for workers, since 1970 */
	uint64_t taken_ns;   /* by the monotonic clock */
};

/* One interval of a watch, and the state at its end. */
struct frame {
	struct interval interval;
	int pid;
	char *program, *bundle;
	char *remarks;	    /* lines, or NULL */
	uint64_t length_ns; /* 0 for the first, which has no calls */
	size_t processes, stopped;
	bool has_ended;
};

/* Takes snapshots, and returns the interval since the last step. If the first step finds no
 * process, it prints why. */
struct frame *watch_step(struct watch *watch);
/* How long it is until the next step is due. */
uint64_t watch_wait_ns(const struct watch *watch, uint64_t interval_ns);
/* Starts or stops every process, and prints an error for any that fails. `request` may be NULL. */
void watch_control(struct watch *watch, bool starts, const struct pms_request *request);
void watch_end(struct watch *watch);
/* Accepts NULL. */
void frame_free(struct frame *frame);
