/* Takes the readings around a call and credits them to its row. Context: hot path, guard held. */
#pragma once

#include "record/calls.h"
#include "record/guard.h"

/* Signals blocked. Opens the thread's counters, and chooses the code that suits them. */
void pms_meter_open(struct pms_thread *thread);
/* The same again, if the way to read them has changed. No probe may be running in the thread. */
void pms_meter_review(struct pms_thread *thread);

/* With thread->readings: closes the call that returns here, and those that reached it by jumps. */
void pms_meter_finish_slowly(struct pms_thread *thread, const struct pms_regs *regs);

PMS_INLINE void pms_meter_pop(struct pms_thread *thread, const struct pms_regs *regs,
			      const struct pms_reading *readings, unsigned columns)
{
	struct pms_call *call = thread->top;
	struct pms_expr expr = call->hook->options.items;
	struct pms_row *row = call->row;
	bool outer = --row->open == 0, idle = false;
	int64_t items = 0;

	thread->top = pms_call_below(thread, call);
	if (expr.source) {
		items = pms_expr_value(expr, expr.source == PMS_SOURCE_RESULT
						     ? pms_regs_result(regs)
						     : call->argument);
		idle = items <= 0;
	}
#pragma GCC unroll 5
	for (unsigned i = 0; i < columns; i++)
		if (i == 0 || pms_mark_pairs_with(&call->marks[i], &readings[i]))
			pms_call_credit(&row->sums[i], &thread->consumed[i], &call->marks[i],
					readings[i].value, outer, idle, items, 1);
}

/* Releases the guard. With a constant `columns`, the readings stay in registers. */
PMS_INLINE void pms_meter_finish(struct pms_thread *thread, const struct pms_regs *regs,
				 const struct pms_reading *readings, unsigned columns)
{
	uintptr_t frame = pms_regs_frame(regs);

	if (pms_likely(thread->top->frame == frame &&
		       pms_call_below(thread, thread->top)->frame != frame)) {
		pms_meter_pop(thread, regs, readings, columns);
		pms_guard_release(thread);
		return;
	}
#pragma GCC unroll 5
	for (unsigned i = 0; i < columns; i++)
		thread->readings[i] = readings[i];
	pms_meter_finish_slowly(thread, regs);
}
