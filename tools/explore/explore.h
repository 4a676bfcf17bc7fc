/*
 * 'pmshim explore' finds where a program's time goes by sampling it, and hooks what it finds.
 *
 *   subject.h    starts the command, or finds the running process
 *   sampler.h    perf events and their buffers, which give records.h
 *   tasks.h      the live processes and threads, each process with its space.h
 *   unwinder.h   a sample's functions, which code.h, inlines.h and jit.h name
 *   paths.h      the counts of samples
 *   waiting.h    where threads wait
 *   result.h     all of it, as a profile
 */
#pragma once

#include "model/profile.h"

struct exploration {
	char **command; /* or NULL, for `pid` */
	int pid;
	uint64_t duration_ns; /* 0 for as long as it runs */
	uint64_t period_ns;   /* between samples, in a thread's CPU time */

	/* The results. */
	int status;	     /* for the tool to exit with */
	const char *program; /* what `pid` ran last; it lasts as long as the profile */
};

/* Fills the empty profile, and sets `pid`. Returns false, after printing why, if nothing ran. */
bool explore(struct exploration *exploration, struct profile *profile);
