/* The traces of slow calls, from all of a profile's reports. */
#pragma once

#include "model/profile.h"

/* Past twice this many, only this many of the slowest are kept. */
#define TRACES_KEPT 1000

/*
 * Takes over the trace's calls, which are in the order in which they ended, with the slow call
 * last. Two snapshots of a process have the same trace, and it is kept once.
 */
void traces_add(struct profile *profile, struct trace trace, int time);
/* Puts the slowest first. Call it once all are added. */
void traces_sort(struct profile *profile);

/* Shortens the long names of the functions in traces, for traced_call_label(). */
void traces_label(struct profile *profile);
struct traced_cost traced_cost(const struct trace *trace, const struct traced_call *call,
			       int event);
/* The index after the last call inside this one. */
size_t traced_call_end(const struct trace *trace, size_t index);
/* As in "handle:17" or "parse (5,000 short calls)". Allocated. */
char *traced_call_name(const struct traced_call *call);
/* The same for people, with a long name shortened. */
char *traced_call_label(const struct traced_call *call);

/* A row of a trace's outline: a call, or successive callees of one call that are all short. */
struct outline_row {
	const struct traced_call *call; /* NULL for short calls */
	size_t depth;
	uint64_t calls; /* how many short calls, with those inside them */
	uint64_t drawn_after, time;
};

/* The rows to show for a trace, allocated. A large trace has its short calls summed. */
struct outline_row *trace_outline(const struct trace *trace, int time, size_t *count);
/* Allocated. */
char *outline_row_label(const struct outline_row *row);
