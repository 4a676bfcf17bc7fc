/* Evaluates the metrics of bundles. NAN stands for "not measured", in and out. */
#pragma once

#include "events/formula.h"
#include "model/profile.h"

/* A metric's formula, compiled against the events of one profile. */
struct evaluator {
	const struct metric *metric;
	bool is_system;	  /* its events, time aside, are all system-wide */
	bool needs_calls; /* it is for each call or item, so a whole thread has none */
	bool lacks_event; /* one of its events was supported nowhere */
	size_t count;	  /* 0 when the formula is not understood */
	struct step {
		enum pms_term_kind kind;
		double number;
		int event; /* -1 for items */
	} steps[PMS_FORMULA_TERMS];
};

void evaluator_init(struct evaluator *evaluator, const struct profile *profile,
		    const struct metric *metric);
/* `values` is by the profile's events. */
double evaluator_run(const struct evaluator *evaluator, const double *values, double items);
double evaluator_run_on_row(const struct evaluator *evaluator, const struct profile *profile,
			    const struct figures *figures, bool has_items);
/* In any letter case; or NULL. */
const struct metric *metric_find(const struct profile *profile, const char *name);
/* The unit for a row: /item reads /call where there are no items. Allocated. */
char *metric_unit(const struct metric *metric, bool has_items);
/* Whether it is a share of the pipeline's slots, from a top-down bundle. */
bool metric_is_top_down(const struct metric *metric);

/* The event's self cost in a mean call. Multiplexed events see batches of different sizes, so with
 * items this is the cost of an item times the row's mean batch. */
double mean_self(const struct profile *profile, const struct figures *figures, int event,
		 bool has_items);
