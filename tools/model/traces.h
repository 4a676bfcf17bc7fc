/* The traces of slow calls, from all of a profile's reports. */
#pragma once

#include "model/profile.h"

/* Past twice this many, only this many of the slowest are kept. */
#define TRACES_KEPT 1000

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

/*
 * Takes over the trace's calls, which are in the order in which they ended, with the slow call
 * last. Two snapshots of a process have the same trace, and it is kept once.
 */
void traces_add(struct profile *profile, struct trace trace, int time);
/* Puts the slowest first. Call it once all are added. */
void traces_sort(struct profile *profile);
void trace_free(struct trace *trace);

struct traced_cost traced_cost(const struct trace *trace, const struct traced_call *call,
			       int event);
/* The index after the last call inside this one. */
size_t traced_call_end(const struct trace *trace, size_t index);
/* As in "handle:17" or "parse (5,000 short calls)". Allocated. */
char *traced_call_name(const struct traced_call *call);
