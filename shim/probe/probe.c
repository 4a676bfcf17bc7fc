/*
 * The hot path. The common case runs straight through, with no call, lock or system call; all else
 * is out of line. What follows the first reading and precedes the last is the same code for every
 * call, so that it adds the same number of instructions to each.
 */
#include "probe/probe.h"

#include "probe/meter.h"
#include "probe/multiplex.h"
#include "probe/sampling.h"
#include "probe/sites.h"
#include "stats/rows.h"
#include "thread/overhead.h"

/* Entry */

/*
 * The frame of the call above the top is already filled in. The meter is the last thing that runs,
 * and so is jumped to: the way out is always the same.
 */
PMS_INLINE uintptr_t start(struct pms_thread *thread, struct pms_call *call,
			   const struct pms_hook *hook, struct pms_row *row, uintptr_t thunk,
			   bool is_tail)
{
	uintptr_t result = is_tail ? 0 : thunk;

	/* In bits that no stack uses, or the sum could be the frame of a caller. */
	call->usual_frame =
		call->frame + ((uintptr_t)(row->open + hook->long_exit + is_tail) << 48);
	call->thunk = thunk;
	call->row = row;
	call->hook = hook;
	call->probes = thread->probes;
	call->children = 0;
	pms_barrier();
	thread->top = call;
	row->open++;
	pms_barrier();
	pms_arch_increment(&row->calls);
	if (!thread->clock_only)
		return thread->meter.start(thread, call, result);
	call->marks[0].consumed = thread->consumed[0];
	pms_meter_mark(thread, call, 0, pms_arch_ticks());
	pms_guard_release(thread);
	return result;
}

PMS_INLINE uintptr_t start_here(struct pms_thread *thread, const struct pms_hook *hook,
				const struct pms_regs *regs, struct pms_row *row, uintptr_t thunk,
				bool is_tail)
{
	struct pms_call *call = pms_call_above(thread, thread->top);

	call->frame = pms_regs_frame(regs);
	return start(thread, call, hook, row, thunk, is_tail);
}

PMS_INLINE uintptr_t only_count(struct pms_thread *thread, struct pms_row *row)
{
	pms_arch_increment(&row->calls);
	thread->pending++;
	pms_guard_release(thread);
	return 0;
}

static void count_unattributed(const struct pms_hook *hook)
{
	if (hook->record && !pms_load(&pms_process.stopped))
		__atomic_fetch_add(&hook->record->unattributed, 1, __ATOMIC_RELAXED);
}

static PMS_NOINLINE uintptr_t act(struct pms_hook *hook, const struct pms_regs *regs)
{
	if (hook->action)
		hook->action(hook, regs);
	return 0;
}

/* Anything of no fixed length. */
static PMS_NOINLINE uintptr_t enter_paused(struct pms_thread *thread, struct pms_hook *hook,
					   struct pms_regs *regs, bool measures,
					   enum pms_cost way_in)
{
	uintptr_t return_address = pms_regs_return_address(regs), thunk = 0;
	/* A tail call from a hooked function already returns through a thunk. */
	uintptr_t tail_thunk = pms_site_thunk_around(return_address);
	struct pms_row *row;

	pms_overhead_pause(thread);
	if (measures && !*thread->gate)
		pms_multiplex_take(thread);
	if (measures)
		thunk = tail_thunk ? tail_thunk : pms_site_thunk(return_address);
	if ((thunk || (hook->follows_paths && thread->timed)) &&
	    !pms_calls_make_room(thread, pms_regs_frame(regs), tail_thunk))
		thunk = 0;
	row = pms_rows_get(thread, hook, regs, false);
	if (!row)
		count_unattributed(hook);
	else if (!thunk)
		pms_arch_increment(&row->calls);
	else if (pms_settings.sample_auto && (row->calls + 1) % PMS_SAMPLING_REVIEW == 0 &&
		 hook->record)
		pms_sampling_review(thread, hook, row);
	if (thread->paused)
		pms_overhead_charge(thread, way_in, 1);
	if (thread->paused && row && thunk && tail_thunk) {
		pms_overhead_charge(thread, PMS_COST_TAIL_CALLER, 1);
		pms_overhead_charge(thread, PMS_COST_LATE_ENTRY, -1);
	}
	pms_overhead_resume(thread);
	if (row && thunk)
		return start(thread, pms_call_above(thread, thread->top), hook, row, thunk,
			     tail_thunk);
	thread->pending++;
	pms_guard_release(thread);
	return act(hook, regs);
}

PMS_INLINE bool is_usual(const struct pms_thread *thread, const struct pms_regs *regs, size_t site)
{
	return pms_load(&pms_sites[site]) == pms_regs_return_address(regs) &&
	       pms_calls_top_encloses(thread, regs) && thread->top != thread->last && *thread->gate;
}

/* A tail call, and a call that follows some that were only counted, have fixed paths of their own.
 */
static PMS_NOINLINE uintptr_t enter_unusually(struct pms_thread *thread, struct pms_hook *hook,
					      struct pms_regs *regs, struct pms_row *row)
{
	uintptr_t return_address = pms_regs_return_address(regs);
	const struct pms_call *top = thread->top;
	size_t site = pms_site_home(return_address);
	bool is_tail = top->frame == pms_regs_frame(regs) &&
		       return_address == top->thunk + PMS_ARCH_THUNK_RETURN;
	uintptr_t thunk = is_tail ? top->thunk : (uintptr_t)pms_thunks[site];

	if (is_tail ? top == thread->last || !*thread->gate : !is_usual(thread, regs, site))
		return enter_paused(thread, hook, regs, true, PMS_COST_PAUSE);
	pms_overhead_pay(thread);
	pms_overhead_charge(thread, is_tail ? PMS_COST_TAIL_CALLER : PMS_COST_LATE_ENTRY, 1);
	return start_here(thread, hook, regs, row, thunk, is_tail);
}

PMS_INLINE uintptr_t enter_measured(struct pms_thread *thread, struct pms_hook *hook,
				    struct pms_regs *regs, struct pms_row *row)
{
	size_t site = pms_site_home(pms_regs_return_address(regs));

	if (pms_unlikely(!is_usual(thread, regs, site) || thread->pending))
		return enter_unusually(thread, hook, regs, row);
	return start_here(thread, hook, regs, row, (uintptr_t)pms_thunks[site], false);
}

PMS_INLINE bool is_measured(struct pms_thread *thread, const struct pms_hook *hook,
			    const struct pms_regs *regs)
{
	if (!(hook->measured & thread->timed))
		return false;
	if (thread->top != thread->bottom || thread->sampler.period <= 1)
		return true;
	if (pms_sampling_skips(thread, hook, regs))
		return false;
	pms_sampling_draw(&thread->sampler);
	return true;
}

/* A first call, and any mix of keys, loads, paths and sampling. */
static PMS_NOINLINE uintptr_t enter_special(struct pms_thread *thread, struct pms_hook *hook,
					    struct pms_regs *regs)
{
	bool looks_up = hook->home == PMS_NO_SLOT, measures;
	struct pms_row *row = NULL;

	if (pms_unlikely(thread->stopped || (hook->action && !hook->record))) {
		pms_guard_release(thread);
		return act(hook, regs);
	}
	measures = is_measured(thread, hook, regs);
	if (pms_unlikely(!hook->is_quick))
		return enter_paused(thread, hook, regs, measures, PMS_COST_EARLY_PAUSE);
	if (looks_up) {
		row = pms_rows_get_quickly(thread, hook, regs, hook->loads);
	} else if (hook->home < thread->slot_count) {
		row = thread->slots[hook->home];
		pms_rows_keep_argument(thread, pms_regs_argument(regs, hook->items.argument));
	}
	if (pms_unlikely(!row || (measures ? (pms_settings.sample_auto &
					      ((row->calls + 1) % PMS_SAMPLING_REVIEW == 0))
					   : hook->follows_paths && thread->top != thread->bottom &&
						     !pms_calls_top_encloses(thread, regs))))
		return enter_paused(thread, hook, regs, measures, PMS_COST_EARLY_PAUSE);
	if (!measures)
		return only_count(thread, row);
	/* With nothing open, there is nothing to take it out of. */
	if (thread->top != thread->bottom) {
		pms_overhead_charge(thread, looks_up ? PMS_COST_LOOKUP : PMS_COST_SPECIAL, 1);
		if (pms_unlikely(hook->loads))
			pms_overhead_charge(thread, PMS_COST_LOAD, hook->loads);
	}
	return enter_measured(thread, hook, regs, row);
}

/* The two commonest of those, with none of the rest. */
static PMS_NOINLINE uintptr_t enter_by_key(struct pms_thread *thread, struct pms_hook *hook,
					   struct pms_regs *regs)
{
	struct pms_row *row = pms_rows_get_quickly(thread, hook, regs, false);

	if (pms_unlikely(!row))
		return enter_paused(thread, hook, regs, true, PMS_COST_EARLY_PAUSE);
	if (thread->top != thread->bottom)
		pms_overhead_charge(thread, PMS_COST_KEY, 1);
	return enter_measured(thread, hook, regs, row);
}

static PMS_NOINLINE uintptr_t enter_outermost(struct pms_thread *thread, struct pms_hook *hook,
					      struct pms_regs *regs)
{
	struct pms_row *row = hook->home < thread->timed_slots ? thread->slots[hook->home] : NULL;

	if (row && !hook->action && thread->sampler.period > 1 &&
	    pms_sampling_skips(thread, hook, regs))
		return only_count(thread, row);
	return enter_special(thread, hook, regs);
}

/* A new thread, a new epoch, or a signal handler inside a probe. */
static PMS_NOINLINE uintptr_t enter_unready(struct pms_regs *regs, struct pms_hook *hook)
{
	struct pms_thread *thread = pms_self;
	struct pms_row *row = NULL;

	if (thread == &pms_thread_muted)
		return 0;
	if (!hook->record && !thread->calibrating)
		return act(hook, regs);
	if (thread->epoch != pms_process_epoch() && !thread->calibrating)
		thread = pms_thread_refresh();
	if (thread && !(thread->guard && pms_guard_is_held(thread, (uintptr_t)regs))) {
		pms_guard_take(thread, regs);
		return enter_special(thread, hook, regs);
	}
	if (thread && thread->stopped)
		return act(hook, regs);
	if (thread)
		row = pms_rows_get(thread, hook, regs, true);
	if (row)
		pms_arch_increment(&row->calls);
	else
		count_unattributed(hook);
	return act(hook, regs);
}

/* Until then, a signal handler may change the setup, so nothing else is read. */
PMS_INLINE bool take_guard_if_ready(struct pms_thread *thread, const struct pms_regs *regs)
{
	if (pms_unlikely(thread->epoch != pms_process_epoch() || thread->guard))
		return false;
	pms_guard_take(thread, regs);
	return true;
}

uintptr_t pms_probe_enter(struct pms_thread *thread, struct pms_hook *hook, struct pms_regs *regs)
{
	uint32_t slot = hook->slot;
	struct pms_row *row;

	if (!take_guard_if_ready(thread, regs))
		return enter_unready(regs, hook);
	if (pms_likely(slot < thread->timed_slots && (row = thread->slots[slot])))
		return enter_measured(thread, hook, regs, row);
	if (slot == PMS_BY_KEY && thread->timed)
		return enter_by_key(thread, hook, regs);
	return thread->top == thread->bottom ? enter_outermost(thread, hook, regs)
					     : enter_special(thread, hook, regs);
}

uintptr_t pms_probe_count(struct pms_thread *thread, struct pms_hook *hook, struct pms_regs *regs)
{
	uint32_t slot = hook->counting_slot;
	struct pms_row *row;

	if (!take_guard_if_ready(thread, regs))
		return enter_unready(regs, hook);
	if (slot >= thread->slot_count || !(row = thread->slots[slot]))
		return enter_special(thread, hook, regs);
	return only_count(thread, row);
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

void pms_probe_leave(struct pms_thread *thread, struct pms_regs *regs)
{
	struct pms_reading reading;

	if (!take_guard_if_ready(thread, regs)) {
		leave_slowly(regs);
		return;
	}
	if (!thread->clock_only) {
		thread->meter.stop(thread, regs);
		return;
	}
	reading.values[0] = pms_arch_ticks();
	reading.gaps[PMS_HARDWARE] = PMS_UNREAD;
	pms_meter_finish(thread, regs, &reading, 0, pms_meter_finish_clock);
}
