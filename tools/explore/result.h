/* Adds the samples to a profile, which may already hold the figures of the hooks. */
#pragma once

#include "explore/paths.h"
#include "explore/tasks.h"
#include "model/profile.h"

/* Call it on the empty profile, so that samples are its first event. */
void result_begin(struct profile *profile, uint64_t period_ns);
/* Every task must have ended. `model` has the fields that all the processes share. */
void result_finish(struct profile *profile, struct tasks *tasks, struct paths *paths,
		   struct process model);
