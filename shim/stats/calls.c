#include "stats/calls.h"

#include "probe/guard.h"
#include "probe/sites.h"
#include "stats/rows.h"
#include "thread/stacks.h"

/* Two frames outside the thread's own stack are taken to be on one stack when they are this near.
 */
#define SAME_FOREIGN_STACK (12 * PMS_KIB)
#define OWN_STACK UINTPTR_MAX

/*
 * When a frame last returned with no open call to match. A coroutine that changed threads has left
 * that call behind, where a later return at the same address would be mistaken for its end.
 */
static uint64_t orphaned_at[512];

static uint64_t *orphan_entry(uintptr_t frame)
{
	return &orphaned_at[pms_hash(frame) % PMS_COUNT(orphaned_at)];
}

void pms_calls_note_orphan(uintptr_t frame)
{
	pms_publish(orphan_entry(frame), pms_clock_now());
}

static void drop_top(struct pms_thread *thread)
{
	struct pms_call *call = thread->top;

	call->row->open--;
	thread->top = pms_call_below(thread, call);
	thread->top->children += call->children;
}

void pms_calls_drop_all(struct pms_thread *thread)
{
	while (thread->top != thread->bottom)
		drop_top(thread);
}

/* These two give PMS_FRAME_FOREIGN, PMS_FRAME_SIGNAL or OWN_STACK. */
static uintptr_t stack_at(const struct pms_thread *thread, uintptr_t frame)
{
	if (pms_stacks_is_signal_stack(frame))
		return PMS_FRAME_SIGNAL;
	return pms_stacks_is_own(thread, frame) ? OWN_STACK : PMS_FRAME_FOREIGN;
}

static uintptr_t stack_of(const struct pms_call *call)
{
	return call->frame > PMS_FRAME_SIGNAL ? OWN_STACK : call->frame;
}

static bool shares_stack(const struct pms_call *call, uintptr_t stack, uintptr_t frame)
{
	return stack_of(call) == stack &&
	       (stack != PMS_FRAME_FOREIGN ||
		pms_within(frame, call->foreign_frame - SAME_FOREIGN_STACK,
			   2 * SAME_FOREIGN_STACK));
}

/* Only the thread's own stack is sure to be still mapped. */
bool pms_calls_may_be_running(const struct pms_thread *thread, const struct pms_call *call)
{
	return stack_of(call) != OWN_STACK ||
	       pms_arch_may_return(&(struct pms_open_call){
		       call->frame, call->thunk, pms_site_of(call->thunk), thread->stack_low,
		       thread->bottom->frame, call->hook->keeps_frame_pointer});
}

static bool top_encloses(const struct pms_thread *thread, uintptr_t frame, uintptr_t tail_thunk)
{
	const struct pms_call *call = thread->top;

	return pms_call_frame(call) == frame
		       ? call->thunk == tail_thunk
		       : pms_call_frame(call) > frame && pms_calls_may_be_running(thread, call);
}

/* Returns whether the top call now encloses `frame`; if not, it is on another stack. */
static bool drop_finished(struct pms_thread *thread, uintptr_t frame, uintptr_t tail_thunk)
{
	uintptr_t stack = stack_at(thread, frame);

	for (; thread->top != thread->bottom; drop_top(thread)) {
		const struct pms_call *call = thread->top;

		if (shares_stack(call, stack, frame)) {
			if (top_encloses(thread, frame, tail_thunk))
				break;
		} else if (stack == PMS_FRAME_SIGNAL) {
			if (pms_calls_may_be_running(thread, call))
				break;
		} else if (stack_of(call) != PMS_FRAME_SIGNAL) {
			return false;
		}
	}
	return true;
}

bool pms_calls_make_room(struct pms_thread *thread, uintptr_t frame, uintptr_t tail_thunk)
{
	uintptr_t stack = stack_at(thread, frame);
	struct pms_call *call;

	if (!drop_finished(thread, frame, tail_thunk)) {
		/* The child of posix_spawn has a stack of its own, and the parent has not moved. */
		if (pms_process_is_borrowed())
			return false;
		pms_calls_drop_all(thread);
	}
	if (thread->top == thread->last) {
		pms_process_lose(PMS_LOSS_DEPTH,
				 "recursion: calls inside thousands of other hooked calls are "
				 "counted but not "
				 "measured; add /count to the function that recurses");
		return false;
	}
	call = pms_call_above(thread, thread->top);
	call->frame = stack == OWN_STACK ? frame : stack;
	call->foreign_frame = frame;
	call->foreign_since = stack == PMS_FRAME_FOREIGN ? pms_clock_now() : 0;
	return true;
}

bool pms_calls_unwind_to(struct pms_thread *thread, uintptr_t frame)
{
	bool foreign = stack_at(thread, frame) == PMS_FRAME_FOREIGN;
	struct pms_call *call = thread->top;

	while (call != thread->bottom && pms_call_frame(call) != frame)
		call = pms_call_below(thread, call);
	if (call != thread->bottom &&
	    !(foreign && pms_load(orphan_entry(frame)) > call->foreign_since)) {
		while (thread->top != call)
			drop_top(thread);
		return true;
	}
	if (foreign)
		pms_calls_note_orphan(frame);
	if (foreign || !drop_finished(thread, frame, 0))
		pms_calls_drop_all(thread);
	return false;
}

void pms_calls_switch_stacks(const struct pms_regs *regs)
{
	struct pms_thread *thread = pms_thread_existing();

	if (!thread || thread->guard)
		return;
	pms_guard_take(thread, regs);
	pms_calls_drop_all(thread);
	pms_guard_release(thread);
}

static void recount(struct pms_thread *thread)
{
	pms_rows_clear_open(thread);
	for (struct pms_call *call = thread->top; call != thread->bottom;
	     call = pms_call_below(thread, call))
		call->row->open++;
}

void pms_calls_recover(struct pms_thread *thread, uintptr_t guard)
{
	/* The probe's own call may have no readings yet. */
	if (thread->top != thread->bottom &&
	    pms_call_frame(thread->top) == pms_regs_frame((const struct pms_regs *)guard))
		drop_top(thread);
	thread->paused = false;
	recount(thread);
}

void pms_calls_tidy(struct pms_thread *thread, uintptr_t here)
{
	bool paused = thread->paused;

	if (thread->guard)
		pms_calls_recover(thread, thread->guard);
	thread->paused = paused;
	if (here && !drop_finished(thread, here, 0))
		pms_calls_drop_all(thread);
	recount(thread);
}
