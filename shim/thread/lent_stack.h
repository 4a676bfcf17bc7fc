/*
 * A handler can report a stack overflow only from a signal stack, so the library lends one to the
 * main thread. Other threads get none: each would cost address space and two more mappings.
 *
 * A handler of the program's with SA_ONSTACK would run on that stack too, and might need more room
 * than it has, so the stack is withdrawn when the program installs one. Only a thread itself can
 * give up its signal stack. Until the main thread has, such a handler is wrapped, and moved to the
 * stack on which it would have run without the library.
 */
#pragma once

#include <signal.h>

#include "rt/base.h"

/* In a slow section. Lends the stack if this is the main thread, and it has none of its own. */
void pms_lent_stack_offer(void);
bool pms_lent_stack_is(const stack_t *stack);

/* Call this when the program has installed a handler with SA_ONSTACK. */
void pms_lent_stack_withdraw(void);
/* Takes the stack from the calling thread, if it has been withdrawn. */
void pms_lent_stack_review(void);
/* Whether the main thread may still have the stack, so that such a handler must be wrapped. */
bool pms_lent_stack_is_out(void);
/* Context: signal. Calls a handler of the program's from its wrapper, never on the lent stack. */
void pms_lent_stack_run_handler(void (*handler)(int, siginfo_t *, void *), int number,
				siginfo_t *info, void *context);
