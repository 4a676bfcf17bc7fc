/*
 * Keeps the stack of open calls in step with the real stacks, which longjmp, exceptions and
 * coroutines change without notice. When in doubt a call is dropped: it stays counted, and is not
 * measured. Context: hot path, with the guard held, unless a comment says otherwise.
 */
#pragma once

#include "thread/state.h"

/* False only if the call can no longer return. */
bool pms_nesting_may_be_running(const struct pms_thread *thread, const struct pms_call *call);

/*
 * Drops the open calls that cannot enclose a new one, which has this frame and return address.
 * False if that call cannot be measured.
 */
bool pms_nesting_find_caller(struct pms_thread *thread, uintptr_t frame, uintptr_t return_address);
/* Makes the call that returns at this frame the top one. False if it is not an open call. */
bool pms_nesting_find_return(struct pms_thread *thread, uintptr_t frame);
/*
 * An exception is passing a thunk, and its unwinder runs at the address `here`. Makes that thunk's
 * call the top one. False if it is not an open call.
 */
bool pms_nesting_find_thrown_through(struct pms_thread *thread, uintptr_t here);
/* Whether a longjmp to this stack pointer ends the top call. */
bool pms_nesting_jump_leaves_top(struct pms_thread *thread, uintptr_t stack_pointer);
/* Drops the open calls if one of them has returned in another thread. */
void pms_nesting_drop_orphaned(struct pms_thread *thread);
/* After a slow return: points the thread's window at the stack of the top call. */
void pms_nesting_follow_top(struct pms_thread *thread);
/* Points the thread's window at its own stack. No call may be open. */
void pms_nesting_begin(struct pms_thread *thread);

/* Needs no guard. A call has returned in a thread, perhaps NULL, that did not see it begin. */
void pms_nesting_note_orphan(struct pms_thread *thread, uintptr_t frame);
/* Takes the guard itself. The thread is about to run on another stack, so every call is dropped. */
void pms_nesting_switch_stacks(const struct pms_regs *regs);
/* A signal handler has jumped out of the probe at this frame, which will never finish. */
void pms_nesting_recover(struct pms_thread *thread, uintptr_t frame);

/* Before a report: drops the calls that are over. `here` is a live stack address, or 0. */
void pms_nesting_tidy(struct pms_thread *thread, uintptr_t here);
