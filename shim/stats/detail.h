/*
 * PMSHIM_DETAIL: a row's histograms of latency and batch size, and its slowest calls. Context: hot
 * path, while the call is being added to its row.
 */
#pragma once

#include "stats/credit.h"

/* This is worked out from private state, because the row's own size could be changed from outside.
 */
PMS_INLINE size_t pms_detail_word_count(const struct pms_row_shape *shape,
					const struct pms_call *call)
{
	return pms_row_words_for(PMS_ROW_DETAIL | shape->flags, shape->idle_offset) +
	       shape->idle_offset * (call->traits.flags & PMS_CALL_HAS_ITEMS);
}

PMS_INLINE struct pms_extremes *pms_detail_extremes(const struct pms_row_shape *shape,
						    const struct pms_call *call)
{
	return (struct pms_extremes *)(pms_row_words(call->row) +
				       2 * pms_detail_word_count(shape, call));
}

/* What the call cost in one column, with its callees and without any probe. */
PMS_INLINE uint64_t pms_detail_cost(const struct pms_credit *credit, const struct pms_costs *costs,
				    unsigned column)
{
	uint64_t inner = costs->of[PMS_COST_INNER][column] + costs->of[PMS_COST_JUMP][column];
	uint64_t probes =
		inner + credit->call->descendants * (inner + costs->of[PMS_COST_OUTER][column]);
	int64_t cost = (int64_t)(credit->values[column] - credit->call->columns[column].start) -
		       ((int64_t)probes >> PMS_COST_FRACTION);

	return cost & ~(cost >> 63);
}

/*
 * Adds the call to the histograms, and returns whether it is one of the row's slowest. An idle call
 * adds nothing, in the same number of instructions.
 */
PMS_INLINE bool pms_detail_add(const struct pms_credit *credit, const struct pms_row_shape *shape,
			       const struct pms_costs *costs)
{
	const struct pms_call *call = credit->call;
	uint64_t *end = pms_row_words(call->row) + pms_detail_word_count(shape, call);
	struct pms_detail *detail = (struct pms_detail *)end - 1;
	uint64_t time = pms_detail_cost(credit, costs, 0) & ~credit->idle;
	unsigned size_class = 63 - __builtin_clzll(credit->items | 1);
	struct pms_batch *batch = &detail->batches[PMS_MIN(size_class, PMS_BATCH_BUCKETS - 1)];

	detail->latencies[pms_latency_bucket(time)] += 1 + credit->idle;
	batch->calls += 1 + credit->idle;
	batch->items += credit->items;
	batch->time += time;
	return time > pms_detail_extremes(shape, call)->floor;
}

/* Keeps the call among the slowest. `hardware_lane` is 0 if no counters are to be kept with it. */
void pms_detail_keep(const struct pms_credit *credit, const struct pms_row_shape *shape,
		     const struct pms_costs *costs, unsigned hardware_lane, uint64_t ended_at);
