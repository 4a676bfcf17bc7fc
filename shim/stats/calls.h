/*
 * A thread's stack of open calls, kept in step with real stacks that longjmp, exceptions and
 * coroutines change behind its back. When in doubt a call is dropped: it stays counted, and is not
 * measured. Context: hot path, with the guard held, unless a comment says otherwise.
 */
#pragma once

#include "thread/thread.h"

PMS_INLINE struct pms_call *pms_call_below(const struct pms_thread *thread, struct pms_call *call)
{
	return (struct pms_call *)((char *)call - thread->call_size);
}

PMS_INLINE struct pms_call *pms_call_above(const struct pms_thread *thread, struct pms_call *call)
{
	return (struct pms_call *)((char *)call + thread->call_size);
}

PMS_INLINE uintptr_t pms_call_frame(const struct pms_call *call)
{
	return call->frame > PMS_FRAME_SIGNAL ? call->frame : call->foreign_frame;
}

/* Whether the top call is on the thread's own stack, and plainly encloses an entry. */
PMS_INLINE bool pms_calls_top_encloses(const struct pms_thread *thread, const struct pms_regs *regs)
{
	const struct pms_call *top = thread->top;
	uintptr_t frame = pms_regs_frame(regs);

	return frame < top->frame && frame >= thread->stack_low &&
	       pms_arch_seems_open(regs, top->frame, top->thunk, top->hook->keeps_frame_pointer);
}

bool pms_calls_may_be_running(const struct pms_thread *thread, const struct pms_call *call);
void pms_calls_drop_all(struct pms_thread *thread);

/*
 * Drops what cannot enclose a new call at `frame`, and fills in the frame of the call above the
 * top. `tail_thunk` is the thunk that it returns through, if it is a tail call. False when it
 * cannot be measured.
 */
bool pms_calls_make_room(struct pms_thread *thread, uintptr_t frame, uintptr_t tail_thunk);
/* Makes the call that returns at `frame` the top. False when it is not to be measured. */
bool pms_calls_unwind_to(struct pms_thread *thread, uintptr_t frame);

/* No guard needed. A call has returned in a thread that did not see it begin. */
void pms_calls_note_orphan(uintptr_t frame);
/* Takes the guard itself. The thread is about to run on another stack: drops every open call. */
void pms_calls_switch_stacks(const struct pms_regs *regs);
/* After the probe that held this guard was abandoned half-way. */
void pms_calls_recover(struct pms_thread *thread, uintptr_t guard);

/* Before a report, drops the calls that are over. `here` is a live stack address, or 0. */
void pms_calls_tidy(struct pms_thread *thread, uintptr_t here);
