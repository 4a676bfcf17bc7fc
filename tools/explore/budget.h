/*
 * Keeps the probes of one process within a share of its CPU time. It reads the counts of calls
 * straight from the segment, so it can look every few milliseconds. What the probes leave unspent
 * is saved, up to a limit, so that a burst of calls does not cost a function its hook.
 */
#pragma once

#include "explore/candidates.h"
#include "live/segment.h"
#include "model/hash.h"

struct hook_load {
	UT_hash_handle hh;
	uint64_t record; /* the pms_ref of its hook */

	uint64_t calls, earlier_calls;
	double recent_ns; /* since the probes were last within the budget */
	double worth;
	/* Set by budget_check(). The texts lie in the segment. */
	bool must_go;
	uint64_t address;
	const char *module_name, *module_path;
};

/* All zeros at first. */
struct budget {
	struct hook_load *loads;
	uint64_t cpu_ns, recent_cpu_ns;
	double debt_ns;
	/* The probes' time so far: as the caller has found it in samples, and by their calls. */
	double sampled_ns, estimated_ns;
};

/* Call this when the first hooks are about to go in. */
void budget_begin(struct budget *budget, int pid);
/* Returns whether some hooks must go. */
bool budget_check(struct budget *budget, const struct segment *segment,
		  const struct candidates *candidates, double share);
void budget_free(struct budget *budget);
