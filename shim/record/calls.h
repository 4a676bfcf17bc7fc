/*
 * A thread's stack of open calls, kept in step with real stacks that longjmp, exceptions and
 * coroutines change behind its back. When in doubt a call is dropped: it stays counted, and is not
 * measured. Context: hot path, with the guard held, unless a comment says otherwise.
 */
#pragma once

#include "record/thread.h"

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

/* Adds one event of a finished call to its row, or with a weight of -1 takes it back. */
PMS_INLINE void pms_call_credit(struct pms_sums *sums, uint64_t *consumed,
				const struct pms_mark *mark, uint64_t now, bool outer, bool idle,
				uint64_t items, uint64_t weight)
{
	uint64_t elapsed = now - mark->start, self = elapsed - (*consumed - mark->consumed);

	/* A source that ran backwards has measured nothing. */
	if (pms_unlikely((int64_t)(self | elapsed) < 0))
		return;
	*consumed += self;
	if (idle) {
		sums->idle += weight;
		sums->idle_total += weight * elapsed;
		return;
	}
	sums->self += weight * self;
	sums->total += weight * elapsed & -(uint64_t)outer;
	sums->outer += weight * outer;
	sums->measured += weight;
	if (items)
		sums->items += weight * items;
}

PMS_INLINE bool pms_mark_pairs_with(const struct pms_mark *mark, const struct pms_reading *reading)
{
	return mark->gap == reading->gap && reading->gap != PMS_UNREAD;
}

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

/*
 * In a detour that is measuring, for a report: credits the open calls as if they had returned at
 * its start, and takes that back, should the process go on. `here` is a live stack address.
 */
void pms_calls_settle(struct pms_thread *thread, uintptr_t here);
void pms_calls_unsettle(struct pms_thread *thread);
