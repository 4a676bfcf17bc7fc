/* The trace of one slow call. */
#pragma once

#include "model/hash.h"

struct function;
struct process;

struct traced_call {
	const struct function *function; /* NULL for a sum of several functions' calls */
	const char *key;		 /* or NULL */
	uint64_t sum_of;		 /* how many short calls it is the sum of, or 0 */
	size_t depth;
	uint64_t after; /* the ns from the start of the trace to its own */
	/* The same, moved as little as it takes to lie within its caller and after its siblings. */
	uint64_t drawn_after;
	struct traced_cost {
		uint64_t total, self; /* both NOT_READ if the event did not measure it */
	} * costs;		      /* by the profile's events; see traced_cost() */
};

struct trace {
	UT_hash_handle hh;
	uint64_t pid, origin_ns, tid, end_ns;

	const struct process *process;
	uint64_t time, start_ns;
	uint64_t unlisted;	   /* calls inside it that are not even in a sum */
	struct traced_call *calls; /* in the order of entry, so the slow call is the first */
	size_t call_count, event_count;
};

static inline void trace_free(struct trace *trace)
{
	for (size_t i = 0; i < trace->call_count; i++)
		free(trace->calls[i].costs);
	free(trace->calls);
}
