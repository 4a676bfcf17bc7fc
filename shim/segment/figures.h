/* Turns a row's words into the figures of a report. Trusts nothing in the arena. */
#pragma once

#include "segment/row.h"

/* A row's sums since the last reset, as they were at one moment. */
struct pms_row_copy {
	const struct pms_row *row;
	const struct pms_setup_record *setup;
	unsigned patience; /* milliseconds left, in which to wait for rows that are being changed */
	struct pms_row head;
	uint64_t words[2 * PMS_LANES_MAX * PMS_LANE_WORDS(PMS_COUNTERS_MAX) +
		       sizeof(struct pms_detail) / 8];
	struct pms_extremes extremes;
};

struct pms_figures {
	struct pms_sums sums;
	uint64_t total_probe, self_probe, idle_probe, noise, covered;
};

/* NULL unless the row at `ref` is whole. */
struct pms_row *pms_figures_row(const struct pms_arena *arena, pms_ref ref);
/* With `resets`, what was copied becomes the baseline. False if the row is damaged. */
bool pms_figures_copy(struct pms_row_copy *copy, const struct pms_arena *arena, pms_ref ref,
		      bool resets);
/* False if the row has no lane with this event of the header. `hook` is NULL for a thread's row. */
bool pms_figures_of(struct pms_figures *figures, const struct pms_arena *arena,
		    const struct pms_row_copy *copy, const struct pms_hook_record *hook,
		    unsigned event);
/* Time and software events are read beside every hardware lane, so theirs is the mean of those. */
int64_t pms_figures_cost(const struct pms_arena *arena, const struct pms_setup_record *setup,
			 unsigned lane, enum pms_cost cost, unsigned column);
