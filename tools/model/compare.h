/* Matches the callees of two profiles, and judges how their costs changed. */
#pragma once

#include "model/profile.h"

enum { OLD, NEW, SIDES };

#define COMPARED_CALLS "calls"
#define COMPARED_ITEMS "items"

struct tally {
	struct figures all;   /* without detail */
	struct figures *runs; /* up to the last that called it */
	size_t run_count;
	bool was_hooked;
	bool lacks_items; /* in some run */
};

/* One callee on both sides, matched in spite of a different address, clone suffix or file name. */
struct pair {
	UT_hash_handle hh;
	const char *name, *module_stem, *symbol_stem; /* the last two only tell namesakes apart */
	uint64_t ordinal;

	bool has_key;
	char *label;
	const char *module;
	struct tally sides[SIDES];
};

struct comparison {
	const struct profile *profiles[SIDES];
	size_t run_counts[SIDES];
	bool is_raw;
	bool shows_calls, shows_items; /* beside the events */
	struct pair *pairs;
	struct profile texts;
};

enum verdict { UNMEASURED, UNCHANGED, WITHIN_NOISE, ROSE, FELL, APPEARED, VANISHED };

struct change {
	const struct pair *pair;
	enum verdict verdict;
	bool per_item, per_run;
	double costs[SIDES]; /* `total` for each item, outer call or run; NAN if not measured */
	double percent;	     /* infinite for a rise from zero */
	double margin;	     /* the change in percent that noise could cause; NAN when unknown */
	double weight;	     /* the change summed over a run, for sorting */
};

/* Both profiles must have `keeps_all_apart` set, and must outlive the comparison. */
void comparison_make(struct comparison *comparison, const struct profile *old,
		     const struct profile *new, bool raw);
void comparison_free(struct comparison *comparison);
/* Whether the side knows how often the callee was called. Samples do not tell. */
static inline bool pair_has_calls(const struct comparison *comparison, const struct pair *pair,
				  int side)
{
	return pair->sides[side].was_hooked || profile_samples(comparison->profiles[side]) < 0;
}

/* Compares the pair's cost in the named event; with "calls" or NULL, its number of calls in a run;
 * and with "items", its number of those. */
struct change compare_pair(const struct comparison *comparison, const struct pair *pair,
			   const char *event);
