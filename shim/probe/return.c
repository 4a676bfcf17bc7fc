#include "probe/return.h"

#include <string.h>

#include "probe/nesting.h"
#include "thread/readings.h"
#include "thread/slow_section.h"
#include "thread/traces.h"
#include "thread/untimed.h"

static PMS_NOINLINE void keep_as_slowest(struct pms_thread *thread, uint64_t result)
{
	const struct pms_counters *counters = &thread->cold->counters;
	struct pms_call *call = pms_call_above(&thread->calls, thread->calls.top);
	struct pms_credit credit = pms_credit_any(call, thread->calls.top, thread->reading, result);
	struct pms_slow_section section;
	bool allocates;

	/* It has come here for its trace alone. */
	if (credit.idle)
		return;
	allocates = pms_detail_lacks_pieces(&credit, &thread->shape, thread->overhead.costs);
	if (allocates)
		pms_slow_section_begin(&section, &pms_thread_counting, false);
	pms_row_begin_update(call->row);
	pms_detail_keep(&credit, &thread->shape, thread->overhead.costs,
			counters->active->plan->has_shares ? 0 : counters->lane,
			thread->reading[0] + pms_readings_overhead(thread, 0), allocates);
	pms_row_end_update(call->row);
	if (allocates)
		pms_slow_section_end(&section);
}

/* The call has just been closed, and so lies above the top. */
static void follow_up(struct pms_thread *thread, uint64_t result)
{
	pms_traces_follow_up(thread);
	if (pms_call_above(&thread->calls, thread->calls.top)->traits.flags & PMS_CALL_HAS_DETAIL)
		keep_as_slowest(thread, result);
}

static void resume_and_release(struct pms_thread *thread)
{
	if (!pms_calls_any_open(&thread->calls))
		pms_readings_cancel_pause(thread);
	else
		pms_readings_charge(thread, PMS_COST_SLOW_RETURN, 1);
	pms_readings_resume(thread);
	pms_guard_release(thread);
}

/* A reader other than the general one gets this far only with a reading that can be used. */
static void pause_at_reading(struct pms_thread *thread)
{
	if (thread->reader.kind != PMS_READER_GENERAL)
		thread->cold->readings.unread = 0;
	pms_readings_pause_at_reading(thread);
}

/* Notes which sources cannot measure the call by the latest reading. */
PMS_INLINE void note_missed(const struct pms_thread *thread, struct pms_call *call)
{
	const struct pms_group *group = thread->cold->counters.active;

	call->traits.missed |= thread->cold->readings.unread;
	if (group->plan->has_shares &&
	    !pms_group_resolves(group, thread->reading[1] - call->columns[1].start,
				thread->reading[1] + pms_readings_overhead(thread, 1)))
		call->traits.missed |= 1U << PMS_HARDWARE;
}

/* Puts the items in place of the result. Behind a null pointer there are none; a wild one fails. */
static bool compute_items(const struct pms_call *call, const struct pms_regs *regs,
			  uint64_t *result)
{
	if (!(call->traits.marks & PMS_MARK_COMPUTES_ITEMS))
		return true;
	*result = 0;
	return !call->argument || pms_evaluate_at_return((struct pms_entry_values *)call->argument,
							 regs, result) != PMS_PEEK_WILD;
}

void pms_return_close_paused(struct pms_thread *thread, const struct pms_regs *regs)
{
	const struct pms_row_shape *shape = &thread->shape;
	uint64_t result = regs ? pms_regs_result(regs) : 0;

	if (regs ? !compute_items(thread->calls.top, regs, &result)
		 : thread->calls.top->traits.flags & PMS_CALL_ITEMS_IN_RESULT) {
		pms_untimed_drop_top(thread, PMS_UNTIMED_NO_RESULT);
		return;
	}
	note_missed(thread, thread->calls.top);
	if (pms_return_close_top(thread, result, shape->hardware_count, shape->software_count,
				 thread->overhead.columns, thread->log.first, true))
		follow_up(thread, result);
}

/* While paused: closes the call that returns at this frame, and those that jumped to it. */
static void close_all_at(struct pms_thread *thread, uintptr_t frame)
{
	for (bool more = pms_nesting_find_return(thread, frame); more;) {
		more = thread->calls.top->traits.flags & PMS_CALL_IS_TAIL;
		if (more && PMS_ARCH_TAIL_CALL_EXTRA)
			pms_readings_charge(thread, PMS_COST_PLAIN, PMS_ARCH_TAIL_CALL_EXTRA);
		pms_return_close_paused(thread, pms_regs_at(frame));
	}
	pms_nesting_follow_top(thread);
	resume_and_release(thread);
}

void pms_return_after_search(struct pms_thread *thread, uintptr_t frame)
{
	pause_at_reading(thread);
	close_all_at(thread, frame);
}

void pms_return_following_up(struct pms_thread *thread, uintptr_t frame)
{
	pause_at_reading(thread);
	follow_up(thread, pms_regs_result(pms_regs_at(frame)));
	if (pms_call_above(&thread->calls, thread->calls.top)->traits.flags & PMS_CALL_IS_TAIL)
		close_all_at(thread, frame);
	else
		resume_and_release(thread);
}

void pms_return_without_counters(struct pms_thread *thread, uintptr_t frame)
{
	thread->reading[0] = pms_arch_ticks() + thread->overhead.of[0].bias;
	thread->cold->readings.unread = 1U << PMS_HARDWARE;
	pms_readings_pause_at_reading(thread);
	close_all_at(thread, frame);
}

/* Its frame is large, and so is kept off the stack while the reading makes system calls. */
static PMS_NOINLINE void return_from_reading(struct pms_thread *thread, uintptr_t frame)
{
	const struct pms_row_shape *shape = &thread->shape;
	pms_return_path *rest;

	for (struct pms_call *call = thread->calls.top; call->frame == frame;
	     call = pms_call_below(&thread->calls, call))
		note_missed(thread, call);
	rest = pms_return_quickly(thread, frame, shape->hardware_count, shape->software_count,
				  thread->overhead.columns, thread->log.first);
	if (rest)
		rest(thread, frame);
}

void pms_return_general(struct pms_thread *thread, uintptr_t frame)
{
	if (thread->reader.kind == PMS_READER_NONE) {
		pms_nesting_note_orphan(thread, frame);
		pms_guard_release(thread);
		return;
	}
	pms_readings_take_after_call(thread);
	return_from_reading(thread, frame);
}

struct pms_thread *pms_return_unready(struct pms_thread *unused, uintptr_t frame)
{
	struct pms_thread *thread = pms_thread_existing();

	(void)unused;
	if (!thread)
		pms_nesting_note_orphan(NULL, frame);
	if (!thread || pms_load(&pms_process.stopped) ||
	    (thread->guard && pms_guard_is_held(thread, frame)))
		return NULL;
	pms_guard_take(thread, frame);
	return thread;
}

/* It works on copies, so that the open calls stay as they are in case the process goes on. */
void pms_return_settle(struct pms_thread *thread, uint64_t weight)
{
	const struct pms_row_shape *shape = &thread->shape;
	size_t size = thread->calls.call_size;
	uint64_t space[2][sizeof(struct pms_call) / sizeof(uint64_t) + 2 * PMS_COLUMNS_MAX];
	struct pms_calls copies;

	pms_calls_init(&copies, space);
	copies.call_size = size;
	memcpy(space, thread->calls.top, size);
	PMS_CALLS_EACH(&thread->calls, call) {
		struct pms_call *copy = copies.top = pms_call_above(&copies, copies.bottom);
		struct pms_credit credit;

		memcpy(copy, copies.bottom, size);
		memcpy(copies.bottom, pms_call_below(&thread->calls, call), size);
		/*
		 * A call that has not returned has no result to count its items by, so it stays
		 * open. One that has been left is not measured either. Neither is in its caller's
		 * self.
		 */
		if (!pms_nesting_may_be_running(thread, call) ||
		    call->traits.flags & PMS_CALL_ITEMS_IN_RESULT ||
		    call->traits.marks & PMS_MARK_LATE) {
			for (unsigned i = 0; i < thread->overhead.columns; i++)
				copies.bottom->columns[i].in_children +=
					thread->reading[i] - call->columns[i].start;
			copies.bottom->traits.missed |= call->traits.missed;
			copies.bottom->descendants += copy->descendants;
			continue;
		}
		note_missed(thread, copy);
		credit = pms_credit_any(copy, copies.bottom, thread->reading, 0);
		credit.weight = weight;
		pms_credit_add(&credit, shape, shape->hardware_count, shape->software_count);
	}
}
