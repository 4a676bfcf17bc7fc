/* Compares the slow calls of one function with its other calls, callee by callee. */
#pragma once

#include "model/traces.h"

struct tail {
	const struct function *function;
	uint64_t slow_calls, other_calls;
	/* Mean self times in ns. The one with the most extra time is the first. */
	struct tail_part {
		UT_hash_handle hh;
		const struct function *function; /* NULL for sums of several functions' calls */

		double slow;
		double typical; /* NAN if there is no other call to compare with */
	} * parts;
};

/*
 * A report does not say who called the calls that were not traced. So a callee's time outside the
 * traces is shared among the other calls of `function`, which overstates it if others call it too.
 */
struct tail tail_make(const struct profile *profile, const struct function *function);
double tail_extra(const struct tail_part *part);
void tail_free(struct tail *tail);
