/*
 * The steps of a probe that are not the usual ones, but still take a fixed number of instructions.
 * The usual path calls them: usual.c, or an architecture's own in assembly.
 *
 * `frame` is a stack address that is the same at a call's entry and at its return. The registers
 * that the trampoline saved lie below it. Context: hot path, with the guard held, unless stated.
 */
#pragma once

#include "probe/entry.h"
#include "probe/return.h"
#include "unwind/sites.h"

#define pms_call_outside(function, thread, first, second)                                          \
	pms_arch_call_outside(thread, (uintptr_t)(first), (uintptr_t)(second), function)

/*
 * For a keyed probe. Returns the call's row, or NULL if that is not in the cache. If sampling skips
 * the call, this counts it, releases the guard and returns PMS_ONLY_COUNTED.
 */
PMS_HIDDEN struct pms_row *pms_fast_find_row(struct pms_thread *thread, struct pms_probe *probe,
					     uintptr_t frame);
/* For an entry that failed the usual path's checks. It returns as a pms_entry_path does. */
PMS_HIDDEN struct pms_call *pms_fast_recheck(struct pms_thread *thread, struct pms_probe *probe,
					     uintptr_t frame, struct pms_row *row);
/* Without the guard, for a call that the trampoline would only count but could not. */
PMS_HIDDEN pms_entry_path pms_fast_count;

/*
 * A perf page has changed since the cache was filled. These return true if the thread's reader,
 * which may now be another, is to try again. Otherwise the first wants a reading of the clock
 * alone, and the second has finished the return.
 */
PMS_HIDDEN bool pms_fast_refresh_at_entry(struct pms_thread *thread, struct pms_call *call);
PMS_HIDDEN bool pms_fast_refresh_at_return(struct pms_thread *thread, uintptr_t frame);

/* By the number of counters: finishes a return that is not the usual one, from thread->reading. */
extern PMS_HIDDEN pms_return_path *const pms_fast_long_returns[1 + PMS_CACHED_MAX];
/* The same for any return, in a thread that keeps a log. */
extern PMS_HIDDEN pms_return_path *const pms_fast_logged_returns[1 + PMS_CACHED_MAX];

/* Whether the frame is on the same stack as the top call and not above it, with room for a call. */
PMS_INLINE bool pms_fast_fits_under_top(const struct pms_thread *thread, uintptr_t frame)
{
	const struct pms_call *top = thread->calls.top;

	return (frame >= thread->window.low) & (frame <= top->frame) & (top != thread->calls.limit);
}

PMS_INLINE struct pms_caller pms_fast_top_as_caller(const struct pms_thread *thread,
						    uintptr_t readable)
{
	const struct pms_call *top = thread->calls.top;

	return (struct pms_caller){top->frame, &top->return_address, readable,
				   top->keeps_frame_pointer};
}

PMS_INLINE struct pms_call *pms_fast_prepare(struct pms_thread *thread,
					     const struct pms_probe *probe, uintptr_t frame,
					     struct pms_row *row, uintptr_t return_address,
					     uint64_t more_traits)
{
	struct pms_call *call = pms_calls_prepare(&thread->calls, row, frame, return_address,
						  probe->call_traits | more_traits);

	if (PMS_ARCH_WALKS_FRAMES)
		call->keeps_frame_pointer = probe->keeps_frame_pointer;
	return call;
}

/* 0 if it is the top call that returns, with no traits, and with nothing to be charged first. */
PMS_INLINE uint64_t pms_fast_doubt_return(const struct pms_thread *thread, uintptr_t frame)
{
	const struct pms_call *call = thread->calls.top;

	return (call->frame ^ frame) | call->traits.any | thread->overhead.pending_calls |
	       (pms_load(&pms_process.orphans) ^ thread->window.orphans_seen);
}

PMS_INLINE struct pms_credit pms_fast_close_usual(struct pms_thread *thread, struct pms_call *call,
						  const uint64_t *values, unsigned count)
{
	struct pms_credit credit =
		pms_credit_usual(call, pms_call_below(&thread->calls, call), values);
	struct pms_row *row = call->row;

	thread->calls.top = credit.parent;
	pms_row_begin_update(row);
	pms_credit_add(&credit, &thread->shape, count, 0);
	pms_row_end_update(row);
	return credit;
}

/*
 * Take the guard before reading any other state of the thread: a signal handler could replace it.
 */
PMS_INLINE bool pms_fast_take_guard(struct pms_thread *thread, uintptr_t frame)
{
	if (pms_unlikely((pms_process_epoch() ^ thread->mode.entry_epoch) | thread->guard))
		return false;
	pms_guard_take(thread, frame);
	return true;
}
