/*
 * PMSHIM_DETAIL: a row's histograms of latency and batch size, and its slowest calls. Context: hot
 * path, while the call is being added to its row.
 */
#pragma once

#include "segment/process.h"
#include "stats/credit.h"

/* This uses private state, because the row's own size could be changed from outside. */
PMS_INLINE struct pms_detail *pms_detail_of(const struct pms_row_shape *shape,
					    const struct pms_call *call)
{
	return (struct pms_detail *)(pms_row_words(call->row) +
				     shape->detail_at[call->traits.flags & PMS_CALL_HAS_ITEMS]);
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

/* The word of struct pms_histograms at which the batch of that size begins. */
PMS_INLINE unsigned pms_detail_batch_word(uint64_t items)
{
	unsigned size_class = 63 ^ __builtin_clzll(items | 1);

	return PMS_LATENCY_BUCKETS +
	       PMS_MIN(size_class, PMS_BATCH_BUCKETS - 1) * sizeof(struct pms_batch) / 8;
}

/*
 * The address of a word of the histograms. If its piece is missing, gives that of `discard` in the
 * same number of instructions, and raises *time above any floor.
 */
PMS_INLINE uint64_t *pms_detail_word(struct pms_detail *detail, size_t word, uint64_t *time)
{
	/* The offset is not trusted. A batch that is aligned to its size lies within one chunk. */
	uint64_t piece = pms_load(&detail->pieces[word / PMS_PIECE_WORDS]) & -PMS_CACHE_LINE;
	uint64_t offset = piece + word % PMS_PIECE_WORDS * 8;

	if (pms_unlikely(offset >= pms_arena.used))
		return &detail->discard.calls;
	*time = pms_arch_select(piece, UINT64_MAX, *time);
	return (uint64_t *)pms_arch_select(piece, (uintptr_t)&detail->discard,
					   (uintptr_t)pms_arena_address(&pms_arena, offset));
}

PMS_INLINE void pms_batch_add(struct pms_batch *batch, const struct pms_credit *credit,
			      uint64_t time)
{
	batch->calls += 1 + credit->idle;
	batch->items += credit->items;
	batch->time += time;
}

/*
 * Adds the call to the histograms. Returns whether it needs pms_detail_keep(), because it is one of
 * the row's slowest or a piece is missing. An idle call adds nothing, and a call without items has
 * no batch. Unless `enclosing` is 0, every call takes the same number of instructions all the same.
 */
PMS_INLINE bool pms_detail_add(const struct pms_credit *credit, const struct pms_row_shape *shape,
			       const struct pms_costs *costs, uint64_t enclosing)
{
	struct pms_detail *detail = pms_detail_of(shape, credit->call);
	uint64_t has_items = credit->call->traits.flags & PMS_CALL_HAS_ITEMS;
	uint64_t time = pms_detail_cost(credit, costs, 0) & ~credit->idle, raised = time;

	*pms_detail_word(detail, pms_latency_bucket(time), &raised) += 1 + credit->idle;
	if (pms_any_of(has_items | enclosing)) {
		uint64_t by_batch = raised;

		pms_batch_add((struct pms_batch *)pms_detail_word(
				      detail, pms_detail_batch_word(credit->items), &by_batch),
			      credit, time);
		raised = pms_arch_select(has_items, raised, by_batch);
	}
	return (raised & ~credit->idle) > detail->floor;
}

/* Whether pms_detail_keep() will allocate, and so needs signals blocked. */
bool pms_detail_lacks_pieces(const struct pms_credit *credit, const struct pms_row_shape *shape,
			     const struct pms_costs *costs);
/*
 * Adds the call to the pieces that were missing, and keeps it if it is among the slowest.
 * `hardware_lane` is 0 if no counters are to be kept with it.
 */
void pms_detail_keep(const struct pms_credit *credit, const struct pms_row_shape *shape,
		     const struct pms_costs *costs, unsigned hardware_lane, uint64_t ended_at,
		     bool may_allocate);
/* For pms_fold_rows(): moves or adds the pieces of `from` to `to`, and frees the rest. */
void pms_detail_fold(struct pms_detail *to, const struct pms_detail *from);
