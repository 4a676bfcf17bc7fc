/*
 * 'pmshim explore' finds where a program's time goes by sampling it, and hooks what it finds.
 *
 *   subject.h    starts the command, or finds the running process
 *   sampler.h    perf events and their buffers, which give records.h
 *   tasks.h      the live processes and threads, each process with its space.h
 *   unwinder.h   a sample's functions, which code.h, inlines.h and jit.h name
 *   paths.h      the counts of samples
 *   waiting.h    where threads wait
 *   steering.h   adds the hooks that candidates.h chooses, and removes those that budget.h must
 *   result.h     all of it, as a profile
 */
#pragma once

#include "model/profile.h"
#include "segment/request.h"

struct exploration {
	char **command;	    /* or NULL, for `pid` */
	char **environment; /* for the command */
	int pid;
	uint64_t duration_ns;		  /* 0 for as long as it runs */
	uint64_t period_ns;		  /* between samples, in a thread's CPU time */
	double budget;			  /* the share of the CPU time that hooks may add */
	const struct pms_request *events; /* for the hooks */
	const char *bundle;
	uint64_t run; /* the start in PMSHIM_RUN */

	/* The results. */
	int status;	     /* for the tool to exit with */
	const char *program; /* what `pid` ran last; it lasts as long as the profile */
};

/* Fills the empty profile, and sets `pid`. Returns false, after printing why, if nothing ran. */
bool explore(struct exploration *exploration, struct profile *profile);
