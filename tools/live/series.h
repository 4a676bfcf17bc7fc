/* 'pmshim ctl snapshot': saves snapshots of processes to files, once or periodically. */
#pragma once

#include "live/segment.h"

struct series {
	int pid;
	bool children, resets;
	const char *output;
	uint64_t every_ns; /* 0 for once */
	size_t count;	   /* or 0, for as long as there is a process */
};

/* Returns false after printing an error. */
bool series_take(const struct series *series);
