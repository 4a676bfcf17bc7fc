/* Gathers the figures of the processes that `pmshim attach` measures, into one report or many. */
#pragma once

#include <stdio.h>

#include "live/recorder.h"

struct harvest {
	/* Set by the caller. */
	int pid;
	bool children;
	uint64_t run; /* the segments of this run are kept for the tool when their processes end */
	const char *form;	   /* the report's path, as a parsed template */
	struct recorder *recorder; /* or NULL */
	bool is_for_each;	   /* each process gets its own report */

	int directory; /* the process's /dev/shm, which may outlive it */
	struct segments segments;
	struct profile profile; /* the sum of what has been gathered */
	size_t count;		/* of the processes in it */
	FILE *first;		/* the report of the first */
	char *path;		/* where the sum, or the report of `pid`, goes */
	bool has_failed;
};

/* Call this once the process has its hooks. False after printing an error. */
bool harvest_begin(struct harvest *harvest);
/* Opens the segment of a running process. The result, which may be NULL, lasts until the next call.
 */
struct segment *harvest_add(struct harvest *harvest, int pid);
/*
 * Finds new children, and gathers those that have ended. Call it more often than every few seconds:
 * after that, a process that ends takes its figures with it.
 */
void harvest_poll(struct harvest *harvest);
/* Gathers the rest. */
void harvest_finish(struct harvest *harvest);
/* Call this once the hooks are out. Writes the report; false after printing an error. */
bool harvest_save(struct harvest *harvest);
/* The same, for a caller that saves the profile itself. */
void harvest_release(struct harvest *harvest);
void harvest_free(struct harvest *harvest);
