/*
 * The entries that take no fixed number of instructions: a first call, a tail call, a call after a
 * longjmp, a name to read. The thread's readings are paused meanwhile. Context: hot path.
 */
#pragma once

#include "probe/guard.h"
#include "probe/probe.h"

/*
 * Counts the call. If it is to be measured, returns it prepared, with the guard held. Otherwise
 * releases the guard, runs the probe's action and returns NULL.
 */
typedef struct pms_call *pms_entry_path(struct pms_thread *thread, struct pms_probe *probe,
					uintptr_t frame);

/*
 * With the guard held. The first measures the call, the second only counts it, and the third
 * decides which of those to do.
 */
PMS_HIDDEN pms_entry_path pms_entry_measure, pms_entry_count, pms_entry_choose;
/* Without the guard: for a new thread, a new epoch, or a signal handler inside a probe. */
PMS_HIDDEN pms_entry_path pms_entry_unready;

/* The general reader's start. Returns 0, with the guard still held, if another reader took over. */
uintptr_t pms_entry_start(struct pms_thread *thread, struct pms_call *call);

/*
 * Makes a call that has its first reading the top one. Until then it can be abandoned at no harm.
 */
PMS_INLINE uintptr_t pms_entry_finish(struct pms_thread *thread, struct pms_call *call)
{
	uintptr_t return_address = call->return_address;

	pms_barrier();
	thread->calls.top = call;
	pms_guard_release(thread);
	return return_address;
}
