/* What PMSHIM_DETAIL keeps of a row: a histogram of time, the slowest calls, and batch sizes. */
#pragma once

#include "rt/base.h"

#define SLOW_CALLS 4
#define NOT_READ UINT64_MAX

struct process;

struct bucket {
	uint64_t middle, calls;
};

struct slow_call {
	uint64_t time, at_ns, items;
	const struct process *process;
	uint64_t *values; /* by the profile's events; see slow_call_value() */
	size_t value_count;
};

struct batch {
	uint64_t calls, items, time;
};

struct detail {
	uint64_t calls, max;
	struct bucket *buckets; /* ascending, 64 to an octave, and only those that have calls */
	size_t bucket_count;
	struct slow_call *slowest; /* up to SLOW_CALLS, the slowest first */
	size_t slow_count;
	struct batch *batches; /* [i] is of calls with at least 2^i items, and under twice that */
	size_t batch_count;
};

void detail_add_calls(struct detail *detail, uint64_t nanoseconds, uint64_t calls);
/* Copies the call, if it is among the slowest. */
void detail_add_slow_call(struct detail *detail, const struct slow_call *call);
void detail_add_batch(struct detail *detail, size_t power, const struct batch *batch);
void detail_add(struct detail *to, const struct detail *from);
void detail_free(struct detail *detail);

/* The time that `thousandths` of the calls did not exceed. There must be calls. */
uint64_t detail_percentile(const struct detail *detail, unsigned thousandths);
/* The event's count in that call, or NOT_READ. */
uint64_t slow_call_value(const struct slow_call *call, size_t event);

/* The percentiles that the views show. The last is the maximum. */
extern const struct percentile {
	const char *name;
	unsigned thousandths;
} percentiles[4];
/* In any letter case. NULL if there is none of that name. */
const struct percentile *percentile_named(const char *name);
