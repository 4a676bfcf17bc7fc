/* Saves snapshots of some processes in files, once or again and again. */
#pragma once

#include "live/segment.h"

struct series {
	int pid;
	bool children, resets;
	const char *output;
	uint64_t every_ns; /* 0 for once */
	size_t count;	   /* or 0, for as long as there is a process */
};

/* False after a line that says why. */
bool series_take(const struct series *series);
