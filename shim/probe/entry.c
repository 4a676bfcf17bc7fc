#include "probe/entry.h"

#include "probe/depth.h"
#include "probe/lookup.h"
#include "probe/multiplex.h"
#include "probe/nesting.h"
#include "probe/sampling.h"
#include "probe/update.h"
#include "thread/readings.h"
#include "thread/slow_section.h"
#include "unwind/sites.h"

/*
 * A call that has no row, for want of memory or of a thread's state, is counted for the process.
 * But until a forked child has an arena of its own, the hook's record is its parent's.
 */
static void count_call(const struct pms_probe *probe, struct pms_row *row)
{
	if (row)
		pms_arch_increment(&row->calls);
	else if (probe->scope->record && pms_acquire(&pms_process.fork_generation) &&
		 !pms_load(&pms_process.stopped))
		__atomic_fetch_add(&probe->scope->record->unattributed, 1, __ATOMIC_RELAXED);
}

/* Without the guard. */
static struct pms_call *go_on_unmeasured(struct pms_probe *probe, uintptr_t frame)
{
	if (probe->action) {
		/* The action of an interposed function may send the call elsewhere. */
		pms_regs_at(frame)->resume = probe->resume;
		probe->action(probe, pms_regs_at(frame));
	}
	return NULL;
}

static void count_untimed(const struct pms_thread *thread, const struct pms_probe *probe,
			  struct pms_row *row, enum pms_untimed reason)
{
	if (row && thread->reader.kind != PMS_READER_NONE)
		pms_arch_increment(
			&pms_row_unfinished(
				 row, thread->shape.idle_offset,
				 probe->call_traits &
					 (union pms_call_traits){.flags = PMS_CALL_HAS_ITEMS}.any)
				 ->untimed[reason]);
}

/* Returns the address in a thunk that the call is to return to, or 0 with the reason. */
static uintptr_t find_return_address(struct pms_thread *thread, uintptr_t frame,
				     enum pms_untimed *reason)
{
	uintptr_t caller = pms_regs_return_address(pms_regs_at(frame));
	/* A tail call from a measured function returns through a thunk already. */
	uintptr_t in_thunk = pms_site_is_in_thunk(caller) ? caller : pms_site_claim(caller);

	if (!in_thunk)
		*reason = PMS_UNTIMED_CALL_SITES;
	else if (!pms_nesting_find_caller(thread, frame, caller))
		*reason = PMS_UNTIMED_STACK_SWITCH;
	else if (thread->calls.top == thread->calls.limit && !pms_depth_make_room(thread))
		*reason = PMS_UNTIMED_DEPTH;
	else
		return in_thunk;
	return 0;
}

static struct pms_call *prepare(struct pms_thread *thread, const struct pms_probe *probe,
				uintptr_t frame, struct pms_row *row, uintptr_t return_address)
{
	union pms_call_traits traits = {.any = probe->call_traits};
	struct pms_call *call;

	if (thread->calls.top->frame == frame)
		traits.flags |= PMS_CALL_IS_TAIL;
	if (pms_stacks_is_signal_stack(frame))
		traits.marks |= PMS_MARK_ON_SIGNAL_STACK;
	call = pms_calls_prepare(&thread->calls, row, frame, return_address, traits.any);
	call->keeps_frame_pointer = probe->keeps_frame_pointer;
	return call;
}

static struct pms_call *enter(struct pms_thread *thread, struct pms_probe *probe, uintptr_t frame,
			      bool measures)
{
	const struct pms_regs *regs = pms_regs_at(frame);
	enum pms_untimed reason = PMS_UNTIMED_REASONS;
	struct pms_call *call = NULL;
	uintptr_t return_address = 0;
	struct pms_row *row;
	unsigned marks;
	bool is_ignored;

	pms_readings_pause(thread);
	marks = measures ? 0 : pms_sampling_marks(thread, probe);
	/* A signal handler may have stopped the thread just before this probe took the guard. */
	if ((measures || marks) && thread->reader.kind != PMS_READER_NONE)
		return_address = find_return_address(thread, frame, &reason);
	else if ((probe->scope->follows_paths || probe->scope->options.outer_only) &&
		 pms_calls_any_open(&thread->calls))
		pms_nesting_find_caller(thread, frame, pms_regs_return_address(regs));
	is_ignored = probe->scope->options.outer_only &&
		     pms_lookup_is_inside_itself(thread, probe->scope);
	row = is_ignored ? NULL : pms_lookup_row(thread, probe, regs);
	if (row && return_address) {
		if (pms_settings.sample_auto && pms_sampling_review_is_due(row))
			pms_sampling_review(thread, probe, row);
		call = prepare(thread, probe, frame, row, return_address);
		call->traits.marks |= marks;
	} else if (!is_ignored) {
		count_call(probe, row);
		if (reason != PMS_UNTIMED_REASONS)
			count_untimed(thread, probe, row, reason);
	}
	if (thread->cold->readings.paused) {
		pms_readings_charge(thread, PMS_COST_SLOW_ENTRY, 1);
		if (!call)
			pms_readings_charge(thread, PMS_COST_COUNTED, 1);
		else if (call->traits.flags & PMS_CALL_IS_TAIL)
			pms_readings_charge(thread, PMS_COST_TAIL_ENTRY, 1);
	}
	pms_readings_resume(thread);
	if (call)
		return call;
	pms_guard_release(thread);
	return go_on_unmeasured(probe, frame);
}

struct pms_call *pms_entry_measure(struct pms_thread *thread, struct pms_probe *probe,
				   uintptr_t frame)
{
	return enter(thread, probe, frame, true);
}

struct pms_call *pms_entry_count(struct pms_thread *thread, struct pms_probe *probe,
				 uintptr_t frame)
{
	return enter(thread, probe, frame, false);
}

struct pms_call *pms_entry_choose(struct pms_thread *thread, struct pms_probe *probe,
				  uintptr_t frame)
{
	if (thread->mode.stopped || !probe->scope) {
		pms_guard_release(thread);
		return go_on_unmeasured(probe, frame);
	}
	return enter(thread, probe, frame,
		     pms_probe_is_measured(probe) && thread->reader.kind != PMS_READER_NONE &&
			     pms_sampling_measures(thread, probe, frame));
}

struct pms_call *pms_entry_unready(struct pms_thread *thread, struct pms_probe *probe,
				   uintptr_t frame)
{
	thread = pms_self;
	if (thread == &pms_thread_muted)
		return NULL;
	if (!probe->scope)
		return go_on_unmeasured(probe, frame);
	if (thread->mode.entry_epoch != pms_process_epoch())
		thread = pms_update_thread();
	if (thread && !(thread->guard && pms_guard_is_held(thread, frame))) {
		pms_regs_at(frame)->thread = thread;
		pms_guard_take(thread, frame);
		return pms_entry_choose(thread, probe, frame);
	}
	if (!thread) {
		count_call(probe, NULL);
	} else if (!thread->mode.stopped) {
		struct pms_row *row = pms_lookup_row_in_handler(thread, probe, pms_regs_at(frame));

		count_call(probe, row);
		if (pms_probe_is_measured(probe))
			count_untimed(thread, probe, row, PMS_UNTIMED_IN_HANDLER);
	}
	return go_on_unmeasured(probe, frame);
}

/*
 * The program has closed a descriptor of ours. Returns false if the counters could not be opened
 * again in the same way, so that the prepared call no longer suits the thread.
 */
static PMS_NOINLINE bool reopen_counters(struct pms_thread *thread)
{
	const struct pms_setup *before = thread->cold->counters.setup;
	struct pms_slow_section section;

	if (pms_process_is_borrowed() || thread->cold->is_for_calibration)
		return true;
	pms_slow_section_begin(&section, &pms_thread_counting, true);
	pms_update_counters(thread, false);
	pms_slow_section_end(&section);
	if (thread->cold->counters.setup != before || thread->reader.kind != PMS_READER_GENERAL)
		return false;
	pms_readings_take_events_before_call(thread);
	return true;
}

uintptr_t pms_entry_start(struct pms_thread *thread, struct pms_call *call)
{
	const struct pms_counters *counters = &thread->cold->counters;
	uintptr_t return_address = call->return_address;
	struct pms_row *row = call->row;

	if (pms_multiplex_is_due(thread)) {
		pms_multiplex_switch(thread);
		if (thread->reader.kind != PMS_READER_GENERAL)
			return 0;
	}
	pms_readings_take_events_before_call(thread);
	if (pms_unlikely(counters->active->lost || counters->software.lost) &&
	    !reopen_counters(thread)) {
		row->nesting.open--;
		pms_guard_release(thread);
		return return_address;
	}
	call->traits.missed = thread->cold->readings.unread;
	for (unsigned i = 1; i < thread->overhead.columns; i++)
		call->columns[i] = (struct pms_call_column){thread->reading[i], 0};
	call->columns[0] = (struct pms_call_column){
		(row->entered = pms_clock_now()) + thread->overhead.of[0].bias, 0};
	pms_counters_fence();
	return pms_entry_finish(thread, call);
}
