/* Matches the callees of two profiles, and judges how their costs changed. */
#pragma once

#include "model/profile.h"

enum { OLD, NEW, SIDES };

struct tally {
	struct figures all; /* without detail */
	struct figures *runs;
	size_t run_count;
	bool has_items;
};

/* One callee, whatever address, clone suffix or file name each build gave it. */
struct pair {
	UT_hash_handle hh;
	const char *name, *module_stem, *symbol_stem; /* the last two only tell namesakes apart */
	uint64_t ordinal;

	char *label;
	const char *module;
	struct tally sides[SIDES];
};

struct comparison {
	const struct profile *profiles[SIDES];
	size_t run_counts[SIDES];
	bool is_raw;
	struct pair *pairs;
	struct profile texts;
};

enum verdict { UNMEASURED, UNCHANGED, WITHIN_NOISE, ROSE, FELL, APPEARED, VANISHED };

struct change {
	const struct pair *pair;
	enum verdict verdict;
	bool per_item;
	double costs[SIDES]; /* `total` for each item or outer call; NAN when not measured */
	double percent;	     /* infinite for a rise from zero */
	double margin;	     /* in the same percent: what noise could do; NAN when unknown */
	double weight;	     /* what the change comes to in a run */
};

/* The profiles must keep all reports apart, and outlive the comparison. */
void comparison_make(struct comparison *comparison, const struct profile *old,
		     const struct profile *new, bool raw);
void comparison_free(struct comparison *comparison);
/* For the event of that name. NULL compares the calls in a run. */
struct change compare_pair(const struct comparison *comparison, const struct pair *pair,
			   const char *event);
