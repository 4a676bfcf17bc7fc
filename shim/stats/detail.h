/* PMSHIM_DETAIL: the distribution of a row's calls. Context: hot path, while a call is credited. */
#pragma once

#include "thread/thread.h"

/* The row's own word for this could have been changed from outside. */
PMS_INLINE size_t pms_detail_words(const struct pms_thread *thread, const struct pms_call *call)
{
	return pms_row_words_for(PMS_ROW_DETAIL, thread->idle_at) +
	       (size_t)thread->idle_at * call->hook->has_items;
}

PMS_INLINE struct pms_extremes *pms_detail_extremes(const struct pms_thread *thread,
						    const struct pms_call *call)
{
	return (struct pms_extremes *)(pms_row_words(call->row) +
				       2 * pms_detail_words(thread, call));
}

/* A column over a call that ends with this value, callees included and probes left out. */
PMS_INLINE uint64_t pms_detail_cost(const struct pms_thread *thread, const struct pms_call *call,
				    unsigned column, uint64_t value)
{
	uint64_t inner = thread->costs->of[PMS_COST_INNER][column] +
			 thread->costs->of[PMS_COST_JUMP][column];
	uint64_t probes = inner + (thread->probes - call->probes) *
					  (inner + thread->costs->of[PMS_COST_OUTER][column]);
	int64_t cost = (int64_t)(value - thread->overhead[column] - call->marks[column].start) -
		       ((int64_t)probes >> PMS_COST_FRACTION);

	return cost & ~(cost >> 63);
}

/* Returns whether it is among the slowest. An idle call adds nothing, in the same instructions. */
PMS_INLINE bool pms_detail_add(const struct pms_thread *thread, const struct pms_call *call,
			       uint64_t now, uint64_t items, uint64_t idle)
{
	struct pms_detail *detail =
		(struct pms_detail *)(pms_row_words(call->row) + pms_detail_words(thread, call)) -
		1;
	uint64_t time = pms_detail_cost(thread, call, 0, now) & ~idle;
	struct pms_batch *batch =
		&detail->batches[PMS_MIN(63 - __builtin_clzll(items | 1), PMS_BATCH_BUCKETS - 1)];

	detail->latencies[pms_latency_bucket(time)] += 1 + idle;
	batch->calls += 1 + idle;
	batch->items += items & ~idle;
	batch->time += time;
	return time > pms_detail_extremes(thread, call)->floor;
}

/* From thread->reading. */
void pms_detail_keep(const struct pms_thread *thread, const struct pms_call *call, uint64_t items);
