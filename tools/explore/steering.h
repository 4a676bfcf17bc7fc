/*
 * Puts hooks on the functions that the samples point to, and takes them off again, as 'pmshim
 * attach' and 'ctl' would. A process gets the library only once it has used some CPU time, so brief
 * ones are left untouched. Whatever fails becomes a note, and that process is only sampled.
 */
#pragma once

#include "attach/harvest.h"
#include "explore/tasks.h"
#include "segment/request.h"

struct steering {
	/* Set by the caller, with `run` and `form` in the harvest. */
	double share; /* of the CPU time, that hooks may add */
	uint64_t period_ns;
	const struct pms_request *events;
	struct tasks *tasks;
	struct harvest harvest; /* the hooks' figures go into its profile */

	uint64_t order_count, polled_ns;
	unsigned quick_turns, note_count;
	struct costly_function *costly;
	char *complaint; /* the last that an order made */
};

void steering_add_sample(struct steering *steering, struct live_process *process,
			 const struct call_stack *stack);
/* Whether the tool may have been making the process load the library, or plan hooks, at that time.
 */
bool steering_was_changing(const struct live_process *process, uint64_t time);
/* Adds and removes hooks. Returns whether some are new, so that the next turn should come soon. */
bool steering_turn(struct steering *steering);
/* Call it before the process is forgotten. */
void steering_forget(struct live_process *process);
/* Gathers the figures, and removes every hook from the processes that still run. */
void steering_finish(struct steering *steering);
