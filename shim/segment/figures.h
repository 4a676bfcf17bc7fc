/*
 * Computes the figures of a report from a row's raw sums. Every offset and size in the arena is
 * checked.
 */
#pragma once

#include "segment/row.h"

/* A consistent snapshot of a row's sums since the last reset. */
struct pms_row_copy {
	const struct pms_row *row;
	const struct pms_setup_record *setup;
	unsigned patience; /* milliseconds left for waiting on rows that are in mid-update */
	struct pms_row head;
	uint64_t words[2 * PMS_LANES_MAX * PMS_LANE_WORDS(PMS_COUNTERS_MAX) +
		       (sizeof(struct pms_unfinished) + sizeof(struct pms_draws)) / 8];
	/* With PMS_ROW_DETAIL. What is missing in the row is zeros here, or NULL. */
	union {
		struct pms_histograms histograms;
		uint64_t piece_words[PMS_HISTOGRAM_PIECES][PMS_PIECE_WORDS];
	};
	struct pms_slow_call slowest[PMS_SLOW_CALLS];
	union pms_piece *pieces[PMS_HISTOGRAM_PIECES];
	/* These point into `words`, or are NULL if the row has none. */
	struct pms_unfinished *unfinished;
	struct pms_draws *draws;
	struct pms_cell open; /* taken out of `unfinished` */
};

struct pms_figures {
	struct pms_sums sums;
	uint64_t total_probe, self_probe, idle_probe, noise, covered;
};

/* The row at `ref`, or NULL if it does not fit in the arena or its sizes are inconsistent. */
struct pms_row *pms_figures_row(const struct pms_arena *arena, pms_ref ref);
/*
 * Takes a snapshot of the row at `ref`. With `resets`, later snapshots count from this one. Returns
 * false if the row is damaged.
 */
bool pms_figures_copy(struct pms_row_copy *copy, const struct pms_arena *arena, pms_ref ref,
		      bool resets);
/*
 * Computes one event's figures, or returns false if the row does not measure it. `event` indexes
 * the header's events. `hook` is NULL for a row of thread totals.
 */
bool pms_figures_of(struct pms_figures *figures, const struct pms_arena *arena,
		    const struct pms_row_copy *copy, const struct pms_hook_record *hook,
		    unsigned event);
/*
 * One calibrated cost of the probe, in one column. The time and software lanes are read together
 * with every hardware lane, so their cost is the mean over those lanes.
 */
int64_t pms_figures_cost(const struct pms_arena *arena, const struct pms_setup_record *setup,
			 unsigned lane, enum pms_cost cost, unsigned column);
