/*
 * The hot path. The common case runs straight through, with no call, lock or system call; all else
 * is out of line. What follows the first reading and precedes the last is the same code for every
 * call, so that it adds the same number of instructions to each.
 */
#include "record/probe.h"

#include "record/calls.h"
#include "record/guard.h"
#include "record/meter.h"
#include "record/rows.h"
#include "record/sites.h"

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
	pms_barrier();
	thread->top = call;
	row->open++;
}

PMS_INLINE uintptr_t start_clock(struct pms_thread *thread, struct pms_call *call, uintptr_t result)
{
	call->marks[0].consumed = thread->consumed[0];
	call->marks[0].start = pms_arch_ticks();
	pms_guard_release(thread);
	return result;
}

/* The meter is the last thing that runs, and so is jumped to: the way out is always the same. */
PMS_INLINE uintptr_t start(struct pms_thread *thread, struct pms_call *call, uintptr_t result)
{
	return thread->clock_only ? start_clock(thread, call, result)
				  : thread->meter.start(thread, call, result);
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
			pms_guard_take(thread, regs);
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
	pms_guard_release(thread);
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
		pms_guard_release(thread);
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

	pms_guard_take(thread, regs);
	top = thread->top;
	return_address = pms_regs_return_address(regs);
	site = pms_site_home(return_address);
	if (pms_unlikely(pms_load(&pms_sites[site]) != return_address || frame >= top->frame ||
			 frame < thread->stack_low || top == thread->last ||
			 !pms_arch_seems_open(regs, top->frame, top->thunk,
					      top->hook->keeps_frame_pointer))) {
		pms_guard_release(thread);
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

static PMS_NOINLINE void leave_slowly(const struct pms_regs *regs)
{
	struct pms_thread *thread = pms_thread_existing();

	if (!thread)
		pms_calls_note_orphan(pms_regs_frame(regs));
	if (!thread || pms_load(&pms_process.stopped) ||
	    (thread->guard && pms_guard_is_held(thread, (uintptr_t)regs)))
		return;
	pms_guard_take(thread, regs);
	thread->meter.stop(thread, regs);
}

void pms_probe_leave(struct pms_regs *regs)
{
	struct pms_thread *thread = pms_self;

	if (pms_unlikely(!is_ready(thread))) {
		leave_slowly(regs);
		return;
	}
	pms_guard_take(thread, regs);
	if (thread->clock_only)
		pms_meter_finish(thread, regs, &(struct pms_reading){pms_arch_ticks(), 0}, 1);
	else
		thread->meter.stop(thread, regs);
}
