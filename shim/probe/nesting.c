#include "probe/nesting.h"

#include "counters/valgrind.h"
#include "thread/readings.h"
#include "thread/untimed.h"
#include "unwind/sites.h"
#include "unwind/walk.h"

/* Frames further apart than this are not taken to be on one foreign stack. */
#define FOREIGN_STACK_MOST (256 * PMS_MIB)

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
	if (call->traits.marks & PMS_MARK_ON_SIGNAL_STACK)
		return SIGNAL_STACK;
	return pms_stacks_is_own(&thread->cold->stacks, call->frame) ? OWN_STACK : FOREIGN_STACK;
}

void pms_nesting_note_orphan(struct pms_thread *thread, uintptr_t frame)
{
	uint64_t before;

	if (thread && stack_at(thread, frame) != FOREIGN_STACK)
		return;
	/*
	 * Under Valgrind each thread has its own clock, so any call at this frame may be the one.
	 */
	pms_publish(orphan_entry(frame), pms_valgrind_counts ? UINT64_MAX : pms_clock_now());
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

void pms_nesting_drop_orphaned(struct pms_thread *thread)
{
	uint64_t orphans = pms_acquire(&pms_process.orphans);

	if (orphans != thread->window.orphans_seen && has_orphaned_call(thread))
		pms_untimed_drop_all(thread, PMS_UNTIMED_STACK_SWITCH);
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

	for (; pms_calls_any_open(&thread->calls);
	     pms_untimed_drop_top(thread, PMS_UNTIMED_UNSEEN_JUMP)) {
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

/*
 * A large frame on a foreign stack looks like a switch to another stack. The unwind tables tell the
 * two apart. A program that keeps switching is asked about less and less often.
 */
static void look_across_large_frame(struct pms_thread *thread, uintptr_t frame)
{
	struct pms_thread_cold *cold = thread->cold;
	struct pms_foreign_walks *walks = &cold->foreign_walks;
	const struct pms_call *top = thread->calls.top;

	if (!pms_calls_any_open(&thread->calls) || stack_at(thread, frame) != FOREIGN_STACK ||
	    stack_of(thread, top) != FOREIGN_STACK || top->frame - frame > FOREIGN_STACK_MOST ||
	    shares_stack(thread, top, FOREIGN_STACK, frame))
		return;
	if (walks->skips) {
		walks->skips--;
	} else if (pms_walk_reaches(&cold->walker, &cold->pool, pms_regs_at(frame), top->frame)) {
		pms_stacks_join_foreign(&cold->stacks, frame, top->frame);
		walks->failures = 0;
	} else {
		walks->skips = PMS_MIN(walks->failures / 16, 64U);
		walks->failures++;
	}
}

bool pms_nesting_find_caller(struct pms_thread *thread, uintptr_t frame, uintptr_t return_address)
{
	look_across_large_frame(thread, frame);
	if (!drop_finished(thread, frame, return_address)) {
		/* The child of posix_spawn has a stack of its own, and the parent has not moved. */
		if (pms_process_is_borrowed())
			return false;
		pms_untimed_drop_all(thread, PMS_UNTIMED_STACK_SWITCH);
	}
	set_window(thread, stack_at(thread, frame), frame);
	return true;
}

bool pms_nesting_find_return(struct pms_thread *thread, uintptr_t frame)
{
	struct pms_calls *calls = &thread->calls;

	pms_nesting_drop_orphaned(thread);
	PMS_CALLS_EACH(calls, call) {
		if (call->frame == frame) {
			while (calls->top != call)
				pms_untimed_drop_top(thread, PMS_UNTIMED_UNSEEN_JUMP);
			return true;
		}
	}
	pms_nesting_note_orphan(thread, frame);
	if (stack_at(thread, frame) == FOREIGN_STACK || !drop_finished(thread, frame, 0))
		pms_untimed_drop_all(thread, PMS_UNTIMED_STACK_SWITCH);
	return false;
}

/*
 * Calls are dropped only from the top or all at once. So if the thunk's call is still open, it is
 * the innermost that may still be running.
 */
bool pms_nesting_find_thrown_through(struct pms_thread *thread, uintptr_t here)
{
	enum stack stack = stack_at(thread, here);

	for (; pms_calls_any_open(&thread->calls);
	     pms_untimed_drop_top(thread, PMS_UNTIMED_UNSEEN_JUMP)) {
		const struct pms_call *call = thread->calls.top;

		if (stack_of(thread, call) != stack)
			return stack == SIGNAL_STACK;
		if (stack == FOREIGN_STACK)
			return call->frame - here < FOREIGN_STACK_MOST;
		if (call->frame > here && pms_nesting_may_be_running(thread, call))
			return true;
	}
	return false;
}

bool pms_nesting_jump_leaves_top(struct pms_thread *thread, uintptr_t stack_pointer)
{
	const struct pms_call *top = thread->calls.top;
	enum stack stack = stack_at(thread, stack_pointer);

	if (!pms_calls_any_open(&thread->calls))
		return false;
	if (shares_stack(thread, top, stack, stack_pointer))
		return top->frame + PMS_ARCH_ENTRY_CFA <= stack_pointer;
	if (stack_of(thread, top) == SIGNAL_STACK)
		return true;
	/* Some libraries of coroutines switch stacks by longjmp. */
	if (stack != SIGNAL_STACK)
		pms_untimed_drop_all(thread, PMS_UNTIMED_STACK_SWITCH);
	return false;
}

void pms_nesting_switch_stacks(const struct pms_regs *regs)
{
	struct pms_thread *thread = pms_thread_existing();

	if (!thread || thread->guard)
		return;
	thread->guard = pms_regs_frame(regs);
	pms_barrier();
	pms_untimed_drop_all(thread, PMS_UNTIMED_STACK_SWITCH);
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
		pms_untimed_drop_top(thread, PMS_UNTIMED_UNSEEN_JUMP);
}

void pms_nesting_recover(struct pms_thread *thread, uintptr_t frame)
{
	pms_readings_cancel_pause(thread);
	drop_calls_at(thread, frame);
	recount_open(thread);
}

void pms_nesting_tidy(struct pms_thread *thread, uintptr_t here)
{
	if (thread->guard)
		drop_calls_at(thread, thread->guard);
	if (here && !drop_finished(thread, here, 0))
		pms_untimed_drop_all(thread, PMS_UNTIMED_STACK_SWITCH);
	recount_open(thread);
}
