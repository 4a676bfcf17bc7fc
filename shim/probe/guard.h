/*
 * The guard keeps a hooked call in a signal handler out of the probe that the signal interrupted.
 * A handler that never returns leaves it set, so a probe that finds it set asks here.
 */
#pragma once

#include "thread/thread.h"

PMS_INLINE void pms_guard_take(struct pms_thread *thread, const struct pms_regs *regs)
{
	thread->guard = (uintptr_t)regs;
	pms_barrier();
}

PMS_INLINE void pms_guard_release(struct pms_thread *thread)
{
	pms_publish(&thread->guard, 0);
}

/* True if the other probe may still go on. If not, its leftovers are put right. */
bool pms_guard_is_held(struct pms_thread *thread, uintptr_t here);
/* The program has a handler that runs with its own signal unblocked. */
void pms_guard_note_undeferred_handler(void);
