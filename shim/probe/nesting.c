#include "probe/nesting.h"

#include "thread/readings.h"
#include "unwind/sites.h"

enum stack { OWN_STACK, SIGNAL_STACK, FOREIGN_STACK };

/*
 * An orphan is a return with no open call to match. A coroutine that changed threads has left that
 * call open in its old thread, where a later return at the same frame would be mistaken for its
 * end. This has the time of the last orphan at each frame, by a hash.
 */
static uint64_t orphaned_at[512];

static uint64_t *orphan_entry(uintptr_t frame)
{
	return &orphaned_at[pms_hash(frame) % PMS_COUNT(orphaned_at)];
}

static enum stack stack_at(const struct pms_thread *thread, uintptr_t frame)
{
	if (pms_stacks_is_signal_stack(frame))
		return SIGNAL_STACK;
	return pms_stacks_is_own(&thread->cold->stacks, frame) ? OWN_STACK : FOREIGN_STACK;
}

static enum stack stack_of(const struct pms_thread *thread, const struct pms_call *call)
{
	if (call->traits.flags & PMS_CALL_ON_SIGNAL_STACK)
		return SIGNAL_STACK;
	return pms_stacks_is_own(&thread->cold->stacks, call->frame) ? OWN_STACK : FOREIGN_STACK;
}

void pms_nesting_note_orphan(struct pms_thread *thread, uintptr_t frame)
{
	uint64_t before;

	if (thread && stack_at(thread, frame) != FOREIGN_STACK)
		return;
	pms_publish(orphan_entry(frame), pms_clock_now());
	before = __atomic_fetch_add(&pms_process.orphans, 1, __ATOMIC_RELEASE);
	if (thread && thread->window.orphans_seen == before)
		thread->window.orphans_seen++;
}

static bool has_orphaned_call(const struct pms_thread *thread)
{
	PMS_CALLS_EACH(&thread->calls, call) {
		uint64_t began = call->columns[0].start + pms_readings_overhead(thread, 0);

		if (stack_of(thread, call) == OWN_STACK)
			break;
		if (stack_of(thread, call) == FOREIGN_STACK &&
		    pms_load(orphan_entry(call->frame)) > began)
			return true;
	}
	return false;
}

static void drop_orphaned(struct pms_thread *thread)
{
	uint64_t orphans = pms_acquire(&pms_process.orphans);

	if (orphans != thread->window.orphans_seen && has_orphaned_call(thread))
		pms_calls_drop_all(&thread->calls);
	thread->window.orphans_seen = orphans;
}

/* The bottom of the open calls is made to pass for a running call that encloses the whole stack. */
static void set_window(struct pms_thread *thread, enum stack stack, uintptr_t frame)
{
	struct pms_stack_window *window = &thread->window;
	struct pms_stacks *stacks = &thread->cold->stacks;
	struct pms_call *bottom = thread->calls.bottom;

	window->low = UINTPTR_MAX;
	if (stack == OWN_STACK) {
		bottom->frame = (uintptr_t)stacks->own_end;
		bottom->return_address = *stacks->own_end;
		window->readable = UINTPTR_MAX;
		window->low = stacks->own_low;
	} else if (stack == FOREIGN_STACK) {
		pms_stacks_see_foreign(stacks, frame);
		bottom->frame = stacks->foreign_low + stacks->foreign_size;
		window->readable = 0;
		window->low = stacks->foreign_low;
	}
}

void pms_nesting_begin(struct pms_thread *thread)
{
	set_window(thread, OWN_STACK, 0);
}

void pms_nesting_follow_top(struct pms_thread *thread)
{
	const struct pms_call *top = thread->calls.top;

	if (pms_calls_any_open(&thread->calls) && thread->window.low == UINTPTR_MAX)
		set_window(thread, stack_of(thread, top), top->frame);
}

/* Only the thread's own stack is sure to be still mapped, so only that one is looked at. */
bool pms_nesting_may_be_running(const struct pms_thread *thread, const struct pms_call *call)
{
	const struct pms_stacks *stacks = &thread->cold->stacks;

	return stack_of(thread, call) != OWN_STACK ||
	       pms_arch_may_return(&(struct pms_open_call){
		       call->frame, call->return_address - PMS_ARCH_THUNK_RETURN,
		       pms_site_of(call->return_address), stacks->own_low,
		       (uintptr_t)stacks->own_end, call->keeps_frame_pointer});
}

static bool shares_stack(const struct pms_thread *thread, const struct pms_call *call,
			 enum stack stack, uintptr_t frame)
{
	return stack_of(thread, call) == stack &&
	       (stack != FOREIGN_STACK ||
		pms_stacks_share_foreign(&thread->cold->stacks, frame, call->frame));
}

/* At the same frame, the new call is a tail call if it returns to where the open one does. */
static bool encloses(const struct pms_thread *thread, const struct pms_call *call, uintptr_t frame,
		     uintptr_t return_address)
{
	return call->frame == frame
		       ? call->return_address == return_address
		       : call->frame > frame && pms_nesting_may_be_running(thread, call);
}

/* Returns false if the top call is then on another stack, to which the thread may come back. */
static bool drop_finished(struct pms_thread *thread, uintptr_t frame, uintptr_t return_address)
{
	enum stack stack = stack_at(thread, frame);

	for (; pms_calls_any_open(&thread->calls); pms_calls_drop_top(&thread->calls)) {
		const struct pms_call *call = thread->calls.top;

		if (shares_stack(thread, call, stack, frame)) {
			if (encloses(thread, call, frame, return_address))
				break;
		} else if (stack == SIGNAL_STACK) {
			if (pms_nesting_may_be_running(thread, call))
				break;
		} else if (stack_of(thread, call) != SIGNAL_STACK) {
			return false;
		}
	}
	return true;
}

bool pms_nesting_make_room(struct pms_thread *thread, uintptr_t frame, uintptr_t return_address)
{
	if (!drop_finished(thread, frame, return_address)) {
		/* The child of posix_spawn has a stack of its own, and the parent has not moved. */
		if (pms_process_is_borrowed())
			return false;
		pms_calls_drop_all(&thread->calls);
	}
	set_window(thread, stack_at(thread, frame), frame);
	if (thread->calls.top != thread->calls.limit)
		return true;
	pms_process_lose(
		PMS_LOSS_DEPTH,
		"recursion: calls inside thousands of other hooked calls are counted but not measured; add /count to the function that recurses");
	return false;
}

bool pms_nesting_find_return(struct pms_thread *thread, uintptr_t frame)
{
	struct pms_calls *calls = &thread->calls;

	drop_orphaned(thread);
	PMS_CALLS_EACH(calls, call) {
		if (call->frame == frame) {
			while (calls->top != call)
				pms_calls_drop_top(calls);
			return true;
		}
	}
	pms_nesting_note_orphan(thread, frame);
	if (stack_at(thread, frame) == FOREIGN_STACK || !drop_finished(thread, frame, 0))
		pms_calls_drop_all(calls);
	return false;
}

void pms_nesting_switch_stacks(const struct pms_regs *regs)
{
	struct pms_thread *thread = pms_thread_existing();

	if (!thread || thread->guard)
		return;
	thread->guard = pms_regs_frame(regs);
	pms_barrier();
	pms_calls_drop_all(&thread->calls);
	pms_publish(&thread->guard, 0);
}

static void recount_open(struct pms_thread *thread)
{
	pms_rows_clear_open(&thread->cold->rows);
	PMS_CALLS_EACH(&thread->calls, call)
		call->row->nesting.open++;
}

/* The probe's own call will never return, and neither will those that jumped to it. */
static void drop_calls_at(struct pms_thread *thread, uintptr_t frame)
{
	thread->cold->lost_a_probe = true;
	while (thread->calls.top->frame == frame)
		pms_calls_drop_top(&thread->calls);
}

void pms_nesting_recover(struct pms_thread *thread, uintptr_t frame)
{
	drop_calls_at(thread, frame);
	pms_readings_cancel_pause(thread);
	recount_open(thread);
}

void pms_nesting_tidy(struct pms_thread *thread, uintptr_t here)
{
	if (thread->guard)
		drop_calls_at(thread, thread->guard);
	if (here && !drop_finished(thread, here, 0))
		pms_calls_drop_all(&thread->calls);
	recount_open(thread);
}
