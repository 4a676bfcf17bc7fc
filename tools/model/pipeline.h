/* Work on many items, of which one step can run side by side and the next must keep their order. */
#pragma once

#include "rt/base.h"

struct pipeline {
	size_t count;
	void *context;
	/* In any thread, and for a few items ahead. */
	void *(*prepare)(void *context, size_t index);
	/* One at a time, in order. False ends the work. */
	bool (*use)(void *context, size_t index, void *prepared);
	/* For all that was prepared, used or not. */
	void (*discard)(void *prepared);
};

/* Returns whether every item was used with success. */
bool pipeline_run(const struct pipeline *pipeline);
