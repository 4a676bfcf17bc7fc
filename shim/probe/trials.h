/*
 * The experiments of calibration, and the arithmetic that turns their results into costs. In each
 * trial a driver calls two targets in turn. A target is an empty function, hooked or not.
 */
#pragma once

#include "segment/records.h"

/* The rows that the targets are measured in. Each is in the slot of its number. */
enum pms_trial_row { PMS_TRIAL_DRIVER, PMS_TRIAL_LEAF, PMS_TRIAL_TAIL_CALLER, PMS_TRIAL_ROWS };
/* One more row takes the calls that are only counted. */
#define PMS_TRIAL_COUNTED_SLOT PMS_TRIAL_ROWS

enum pms_trial {
	/* These two have a driver that is not hooked, and are only for a cached reader. */
	PMS_TRIAL_ONE_READ,
	PMS_TRIAL_REREAD,

	PMS_TRIAL_UNHOOKED,
	PMS_TRIAL_NOPS,
	PMS_TRIAL_JUMP,
	PMS_TRIAL_USUAL,
	PMS_TRIAL_COUNTED,
	PMS_TRIAL_COUNTED_BY_KEY,
	PMS_TRIAL_KEYED,
	PMS_TRIAL_LOAD,
	PMS_TRIAL_RECHECK,
	PMS_TRIAL_LONG_RETURN,
	PMS_TRIAL_DETAIL,
	PMS_TRIAL_SLOW_ENTRY,
	PMS_TRIAL_SLOW_RETURN,
	PMS_TRIAL_TAIL_CALL,
	PMS_TRIAL_RANDOM_ORDER,
	PMS_TRIALS
};

/*
 * For one column: each row's self cost for a round of the driver, with PMS_COST_FRACTION more bits.
 */
struct pms_trial_results {
	int64_t self[PMS_TRIALS][PMS_TRIAL_ROWS];
	int64_t spread; /* of the usual leaf, over the middle half of its samples */
};

/* Context: setup, before any call site has a thunk. */
void pms_trials_init(void);
/* Runs the driver. `page_locks` is the word that tells the reader whether its cache is current. */
void pms_trials_run(enum pms_trial trial, unsigned rounds, uint32_t *page_locks, uint64_t *random);
/* How many calls that run measures in a row. */
uint64_t pms_trials_calls(enum pms_trial trial, unsigned rounds, enum pms_trial_row row);

/* This one needs only the first two trials. */
int64_t pms_trials_reread_cost(const struct pms_trial_results *results);
void pms_trials_solve(const struct pms_trial_results *results, unsigned column, unsigned columns,
		      struct pms_costs *costs);
