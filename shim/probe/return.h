/* The returns that are more work than the usual one. Context: hot path, with the guard held. */
#pragma once

#include "probe/guard.h"
#include "probe/sampling.h"
#include "stats/detail.h"

/* Finishes the return at this frame, and releases the guard. */
typedef void pms_return_path(struct pms_thread *thread, uintptr_t frame);

/* These take the reading themselves: of any events, or of the clock when the counters failed. */
PMS_HIDDEN pms_return_path pms_return_general, pms_return_without_counters;
/* These go on from thread->reading, with a pause. */
PMS_HIDDEN pms_return_path pms_return_after_search, pms_return_following_up;

/* Without the guard. Returns the thread with its guard taken, or NULL if nothing is to be done. */
struct pms_thread *pms_return_unready(struct pms_thread *unused, uintptr_t frame);

/*
 * For a report, while paused: adds the open calls to their rows as if they had returned. A weight
 * of -1 takes that back.
 */
void pms_return_settle(struct pms_thread *thread, uint64_t weight);

/*
 * While paused: adds the top call to its row. `regs` are those at its return, or NULL if it has
 * none.
 */
void pms_return_close_paused(struct pms_thread *thread, const struct pms_regs *regs);

/* Adds the top call to its row. Returns whether it is among the slowest, or has filled the log. */
PMS_INLINE bool pms_return_close_top(struct pms_thread *thread, uint64_t result,
				     unsigned hardware_count, unsigned software_count,
				     unsigned columns, bool keeps_log, bool is_paused)
{
	struct pms_call *call = thread->calls.top;
	struct pms_credit credit =
		pms_credit_any(call, pms_call_below(&thread->calls, call), thread->reading, result);
	bool needs_follow_up = false;

	thread->calls.top = credit.parent;
	pms_row_begin_update(call->row);
	pms_credit_add(&credit, &thread->shape, hardware_count, software_count);
	if (pms_unlikely(call->traits.flags & (PMS_CALL_HAS_DETAIL | PMS_CALL_IS_SAMPLED))) {
		if (call->traits.flags & PMS_CALL_IS_SAMPLED)
			pms_sampling_add(thread, &credit);
		if (call->traits.flags & PMS_CALL_HAS_DETAIL) {
			/*
			 * Not 0 if an open call is measuring this work, which must then be charged.
			 */
			uint64_t enclosing = is_paused ? 0
						       : (uintptr_t)credit.parent ^
								 (uintptr_t)thread->calls.bottom;

			needs_follow_up = pms_detail_add(&credit, &thread->shape,
							 thread->overhead.costs, enclosing);
			if (enclosing && !needs_follow_up)
				pms_overhead_charge(&thread->overhead, columns, PMS_COST_DETAIL, 1);
		}
	}
	if (is_paused && call->traits.marks & PMS_MARK_LATE)
		pms_sampling_add_late(thread, &credit);
	if (is_paused && call->traits.marks & PMS_MARK_PUBLISHED)
		pms_call_unfinished(call, &thread->shape)->open = (struct pms_cell){0};
	pms_row_end_update(call->row);
	if (keeps_log)
		needs_follow_up |= pms_log_add(&thread->log, &thread->calls, &credit, columns);
	return needs_follow_up;
}

/* Whether the call that returns is the top one, and plainly so. */
PMS_INLINE bool pms_return_is_of_top(const struct pms_thread *thread, uintptr_t frame)
{
	const struct pms_call *top = thread->calls.top;

	return !((top->frame ^ frame) | top->traits.marks |
		 (pms_load(&pms_process.orphans) ^ thread->window.orphans_seen));
}

/*
 * Goes on from thread->reading, in a fixed number of instructions. Returns NULL when it has
 * finished and released the guard, and otherwise the path that is to finish.
 */
PMS_INLINE pms_return_path *pms_return_quickly(struct pms_thread *thread, uintptr_t frame,
					       unsigned hardware_count, unsigned software_count,
					       unsigned columns, bool keeps_log)
{
	struct pms_overhead *overhead = &thread->overhead;

	if (pms_unlikely(!pms_return_is_of_top(thread, frame)))
		return pms_return_after_search;
	pms_overhead_charge_earlier(overhead, columns, PMS_COST_COUNTED,
				    pms_overhead_take_pending(overhead), thread->reading);
	for (;;) {
		bool is_tail = thread->calls.top->traits.flags & PMS_CALL_IS_TAIL;

		if (PMS_ARCH_TAIL_CALL_EXTRA && pms_unlikely(is_tail))
			pms_overhead_charge_earlier(overhead, columns, PMS_COST_PLAIN,
						    PMS_ARCH_TAIL_CALL_EXTRA, thread->reading);
		if (pms_unlikely(pms_return_close_top(thread, pms_regs_result(pms_regs_at(frame)),
						      hardware_count, software_count, columns,
						      keeps_log, false)))
			return pms_return_following_up;
		if (pms_likely(!is_tail))
			break;
		if (pms_unlikely(thread->calls.top->traits.marks))
			return pms_return_after_search;
		pms_overhead_charge(overhead, columns, PMS_COST_TAIL_RETURN, 1);
	}
	if (pms_calls_any_open(&thread->calls))
		pms_overhead_charge(overhead, columns, PMS_COST_LONG_RETURN, 1);
	pms_guard_release(thread);
	return NULL;
}
