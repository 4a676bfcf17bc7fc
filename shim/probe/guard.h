/*
 * The guard keeps a hooked call in a signal handler out of the probe that the signal interrupted.
 * It holds that probe's frame rather than a flag. A handler that leaves by siglongjmp leaves the
 * guard set, and the frame lets a later probe tell that the first is gone.
 */
#pragma once

#include "thread/state.h"

PMS_INLINE void pms_guard_take(struct pms_thread *thread, uintptr_t frame)
{
	thread->guard = frame;
	pms_barrier();
}

PMS_INLINE void pms_guard_release(struct pms_thread *thread)
{
	pms_publish(&thread->guard, 0);
}

/*
 * For a probe at the frame `here` that finds the guard set. True if the other probe may still go
 * on. Otherwise this takes the guard, and repairs what the other left half-done.
 */
bool pms_guard_is_held(struct pms_thread *thread, uintptr_t here);
/* The program has a handler that runs with its own signal unblocked. */
void pms_guard_note_undeferred_handler(void);
