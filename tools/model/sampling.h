/*
 * What 'pmshim explore' adds to a profile. Its samples are an event, in rows with call paths, and
 * each function on a path has an entry among the hooks, whose method says that it is no hook.
 */
#pragma once

#include "model/figures.h"

#define SAMPLES_EVENT "samples"
/* The root of the paths whose stacks could not be followed to the start of their thread. */
#define UNKNOWN_CALLERS "(unknown callers)"

#define METHOD_SAMPLED "sampled" /* with a reason if it cannot be hooked */
#define METHOD_INLINED "inlined"
#define METHOD_UNNAMED "unnamed"   /* all of a module's code that has no symbols */
#define METHOD_UNHOOKED "unhooked" /* its calls would have passed the budget */

/* The time that the threads of one name were blocked in one place. */
struct wait {
	UT_hash_handle hh;
	const char *thread, *call, *caller; /* the last two may be empty */

	uint64_t ns;
};

struct sampling {
	uint64_t cpu_ns;  /* of all the threads, in the kernel too */
	uint64_t user_ns; /* the part of that which the samples stand for */
	/* Numbers of samples. The first two are in no row. */
	uint64_t in_pmshim, lost, in_hooked_calls;
	struct wait *waits;
};

/* For samples, `measured` and `outer` only say that self and total are known. */
static inline struct sums sums_of_samples(uint64_t self, uint64_t total)
{
	return (struct sums){.measured = 1, .outer = total != 0, .total = total, .self = self};
}
