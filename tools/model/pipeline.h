/* A two-stage pipeline over numbered items: several threads prepare them, and they are then used
 * one at a time, in order. */
#pragma once

#include "rt/base.h"

struct pipeline {
	size_t count;
	void *context;
	/* Called in any thread, up to a few items ahead of use(). */
	void *(*prepare)(void *context, size_t index);
	/* Called for one item at a time, in order. Returning false stops the pipeline. */
	bool (*use)(void *context, size_t index, void *prepared);
	/* Called for every prepared item, used or not. */
	void (*discard)(void *prepared);
};

/* Returns whether every item was used with success. */
bool pipeline_run(const struct pipeline *pipeline);
