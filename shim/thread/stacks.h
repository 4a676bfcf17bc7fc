/* The stacks that a thread runs on: its own, its signal stack, and the spare one that we lend it.
 */
#pragma once

#include <signal.h>

#include "thread/thread.h"

/* Context: setup, on the main thread. */
void pms_stacks_init(void);
/* Fills in `stack_low` and the bottom call. If they cannot be known, every stack is foreign. */
void pms_stacks_learn(struct pms_thread *thread);
void pms_stacks_set_end(struct pms_thread *thread, const uintptr_t *end);

PMS_INLINE bool pms_stacks_is_own(const struct pms_thread *thread, uintptr_t address)
{
	return address >= thread->stack_low && address < thread->bottom->frame;
}

/* The program has set this thread's signal stack. */
void pms_stacks_set_signal_stack(const stack_t *stack);
bool pms_stacks_is_signal_stack(uintptr_t address);

/* Gives a thread with no signal stack one, so that a stack overflow still leaves a report. */
void pms_stacks_offer_spare(void *spare);
bool pms_stacks_is_spare(const stack_t *stack);
/* The program has a handler that would run on the spare stack, which is too small to promise. */
void pms_stacks_withdraw_spares(void);
/* Acts on that in this thread. */
void pms_stacks_review_spare(void);
