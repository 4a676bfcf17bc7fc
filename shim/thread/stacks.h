/*
 * The stacks that a thread runs on: its own, which libc or the kernel made; its signal stack; and
 * any other, such as a coroutine's, which is called foreign.
 */
#pragma once

#include <signal.h>

#include "rt/base.h"

struct pms_stacks {
	uintptr_t own_low; /* UINTPTR_MAX if it is not known, and then every stack is foreign */
	const uintptr_t *own_end; /* a word above every frame, which never changes */
	/* What has been seen of the foreign stack that the thread was last on. */
	uintptr_t foreign_low, foreign_size;
};

/* Context: setup, on the main thread. */
void pms_stacks_init(void);
/* Finds the calling thread's own stack. */
void pms_stacks_learn(struct pms_stacks *stacks);

PMS_INLINE bool pms_stacks_is_own(const struct pms_stacks *stacks, uintptr_t address)
{
	return address >= stacks->own_low && address < (uintptr_t)stacks->own_end;
}

/* Whether two frames outside the thread's own stack seem to be on one stack. */
bool pms_stacks_share_foreign(const struct pms_stacks *stacks, uintptr_t first, uintptr_t second);
/* These two frames have turned out to be on one foreign stack. */
void pms_stacks_join_foreign(struct pms_stacks *stacks, uintptr_t low, uintptr_t high);
/* The thread is at this frame of a foreign stack, which may be another than before. */
void pms_stacks_see_foreign(struct pms_stacks *stacks, uintptr_t frame);

/* The program has set this thread's signal stack. */
void pms_stacks_set_signal_stack(const stack_t *stack);
bool pms_stacks_is_signal_stack(uintptr_t address);
