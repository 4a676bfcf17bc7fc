/*
 * The hot path. The common case runs straight through, with no call, lock or system call; all else
 * is out of line. What follows the first reading and precedes the last is the same code for every
 * call, so that it adds the same number of instructions to each.
 */
#include "record/probe.h"

#include "record/calls.h"
#include "record/detour.h"
#include "record/guard.h"
#include "record/rows.h"
#include "record/sites.h"

PMS_INLINE void take_guard(struct pms_thread *thread, const struct pms_regs *regs)
{
	thread->guard = (uintptr_t)regs;
	pms_barrier();
}

PMS_INLINE void release_guard(struct pms_thread *thread)
{
	pms_publish(&thread->guard, 0);
}

PMS_INLINE bool is_ready(const struct pms_thread *thread)
{
	return thread->epoch == pms_load(&pms_process.epoch) && !thread->guard;
}

/* Entry */

/* Everything but the readings. The frame of the call above the top is already filled in. */
PMS_INLINE void push_call(struct pms_thread *thread, struct pms_call *call, struct pms_row *row,
			  const struct pms_hook *hook, const struct pms_regs *regs, uintptr_t thunk)
{
	call->thunk = thunk;
	call->row = row;
	call->hook = hook;
	call->argument = pms_regs_argument(regs, hook->options.items.argument);
	/* Should this probe be abandoned before its readings, the call is dropped, never closed. */
	pms_barrier();
	thread->top = call;
	row->open++;
}

PMS_INLINE uintptr_t start_clock(struct pms_thread *thread, struct pms_call *call, uintptr_t result)
{
	call->marks[0].consumed = thread->consumed[0];
	call->marks[0].start = pms_arch_ticks();
	release_guard(thread);
	return result;
}

static PMS_NOINLINE void reopen_counters(struct pms_thread *thread)
{
	struct pms_detour detour;

	if (pms_process_is_borrowed())
		return;
	pms_detour_begin(&detour, &pms_thread_counting, true);
	pms_counters_close(&thread->counters);
	pms_counters_open(&thread->counters);
	pms_detour_end(&detour);
	pms_counters_read_before(&thread->counters, thread->readings);
}

/* Always the last thing that a probe does, and so a jump: the return path is then the same. */
static PMS_NOINLINE uintptr_t start_counters(struct pms_thread *thread, struct pms_call *call,
					     uintptr_t result)
{
	if (pms_unlikely(!pms_counters_read_before(&thread->counters, thread->readings)))
		reopen_counters(thread);
	for (unsigned i = 0; i < thread->columns; i++)
		call->marks[i] = (struct pms_mark){thread->readings[i].value, thread->consumed[i],
						   thread->readings[i].gap};
	release_guard(thread);
	return result;
}

PMS_INLINE uintptr_t start(struct pms_thread *thread, struct pms_call *call, uintptr_t result)
{
	return thread->clock_only ? start_clock(thread, call, result)
				  : start_counters(thread, call, result);
}

/* Counts the entry. Returns the row, with the guard held, if the call can also be measured. */
static struct pms_row *count_entry(const struct pms_hook *hook, const struct pms_regs *regs)
{
	struct pms_thread *thread = pms_self;
	struct pms_row *row = NULL;
	bool nested = false;

	if (thread->epoch != pms_load(&pms_process.epoch))
		thread = pms_thread_refresh();
	if (thread) {
		nested = thread->guard && pms_guard_is_held(thread, (uintptr_t)regs);
		if (!nested)
			take_guard(thread, regs);
		row = pms_rows_get(thread, hook, regs, nested);
	}
	if (row)
		pms_arch_increment(&row->calls);
	else if (!pms_load(&pms_process.stopped))
		__atomic_fetch_add(&hook->record->strays, 1, __ATOMIC_RELAXED);

	if (!thread || nested)
		return NULL;
	if (row && hook->measured)
		return row;
	release_guard(thread);
	return NULL;
}

static PMS_NOINLINE uintptr_t enter_slowly(struct pms_regs *regs, struct pms_hook *hook)
{
	uintptr_t return_address, tail_thunk, thunk;
	struct pms_thread *thread;
	struct pms_call *call;
	struct pms_row *row;

	if (pms_self == &pms_thread_muted)
		return 0;
	row = hook->record ? count_entry(hook, regs) : NULL;
	if (!row) {
		if (hook->action)
			hook->action(hook, regs);
		return 0;
	}

	/* A tail call from a hooked function already returns through a thunk. */
	thread = pms_self;
	return_address = pms_regs_return_address(regs);
	tail_thunk = pms_site_thunk_around(return_address);
	thunk = tail_thunk ? tail_thunk : pms_site_thunk(return_address);
	if (!thunk || !pms_calls_make_room(thread, pms_regs_frame(regs), tail_thunk)) {
		release_guard(thread);
		return 0;
	}
	call = pms_call_above(thread, thread->top);
	push_call(thread, call, row, hook, regs, thunk);
	return start(thread, call, tail_thunk ? 0 : thunk);
}

uintptr_t pms_probe_enter(struct pms_regs *regs, struct pms_hook *hook)
{
	struct pms_thread *thread = pms_self;
	uintptr_t frame = pms_regs_frame(regs), return_address, thunk;
	struct pms_call *top, *call;
	struct pms_row *row;
	size_t site;

	if (pms_unlikely(!is_ready(thread) || hook->slot >= pms_acquire(&thread->slot_count) ||
			 !(row = thread->slots[hook->slot])))
		return enter_slowly(regs, hook);
	if (!hook->measured) {
		pms_arch_increment(&row->calls);
		return 0;
	}

	take_guard(thread, regs);
	top = thread->top;
	return_address = pms_regs_return_address(regs);
	site = pms_site_home(return_address);
	if (pms_unlikely(pms_load(&pms_sites[site]) != return_address || frame >= top->frame ||
			 frame < thread->stack_low || top == thread->last ||
			 !pms_arch_return_intact(top->frame, top->thunk))) {
		release_guard(thread);
		return enter_slowly(regs, hook);
	}
	pms_arch_increment(&row->calls);
	thunk = (uintptr_t)pms_thunks[site];
	call = pms_call_above(thread, top);
	call->frame = frame;
	push_call(thread, call, row, hook, regs, thunk);
	return start(thread, call, thunk);
}

/* Return */

/* `readings` is NULL when `ticks` is the only one. */
PMS_INLINE void pop_call(struct pms_thread *thread, struct pms_call *call,
			 const struct pms_regs *regs, uint64_t ticks,
			 const struct pms_reading *readings)
{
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
	if (!readings)
		pms_call_credit(row->sums, thread->consumed, call->marks, ticks, outer, idle, items,
				1);
	for (unsigned i = 0; readings && i < thread->columns; i++)
		if (pms_mark_pairs_with(&call->marks[i], &readings[i]))
			pms_call_credit(&row->sums[i], &thread->consumed[i], &call->marks[i],
					readings[i].value, outer, idle, items, 1);
}

/* Closes the call that returns here, and those that reached it by tail calls. */
static PMS_NOINLINE void pop_calls(struct pms_thread *thread, const struct pms_regs *regs)
{
	uintptr_t frame = pms_regs_frame(regs);

	if (thread->top->frame == frame || pms_calls_unwind_to(thread, frame))
		while (thread->top != thread->bottom && pms_call_frame(thread->top) == frame)
			pop_call(thread, thread->top, regs, 0, thread->readings);
	release_guard(thread);
}

static PMS_NOINLINE void stop_counters(struct pms_thread *thread, const struct pms_regs *regs)
{
	pms_counters_read_after(&thread->counters, thread->readings);
	pop_calls(thread, regs);
}

static PMS_NOINLINE void leave_slowly(const struct pms_regs *regs)
{
	struct pms_thread *thread = pms_thread_existing();

	if (!thread || pms_load(&pms_process.stopped) ||
	    (thread->guard && pms_guard_is_held(thread, (uintptr_t)regs)))
		return;
	take_guard(thread, regs);
	stop_counters(thread, regs);
}

void pms_probe_leave(struct pms_regs *regs)
{
	struct pms_thread *thread = pms_self;
	uintptr_t frame = pms_regs_frame(regs);
	struct pms_call *call;
	uint64_t ticks;

	if (pms_unlikely(!is_ready(thread))) {
		leave_slowly(regs);
		return;
	}
	take_guard(thread, regs);
	if (!thread->clock_only) {
		stop_counters(thread, regs);
		return;
	}

	ticks = pms_arch_ticks();
	call = thread->top;
	if (pms_unlikely(call->frame != frame || pms_call_below(thread, call)->frame == frame)) {
		thread->readings[0] = (struct pms_reading){ticks, 0};
		pop_calls(thread, regs);
		return;
	}
	pop_call(thread, call, regs, ticks, NULL);
	release_guard(thread);
}
