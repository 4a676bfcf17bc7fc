#include "probe/depth.h"

#include <string.h>

#include "probe/return.h"
#include "thread/readings.h"
#include "thread/slow_section.h"

/*
 * A call that has jumped on has done all its own work. If it is also inside another call of its
 * row, then it adds nothing to the row's total, and so need not wait for the return.
 */
static bool is_finished(const struct pms_call *call, const struct pms_call *next)
{
	return call->traits.flags & next->traits.flags & PMS_CALL_IS_TAIL &&
	       call->traits.nesting.any;
}

/*
 * What `count` tail calls have run beyond the usual probe. It is otherwise charged at the return.
 */
static uint64_t extra_of(const struct pms_thread *thread, unsigned column, int64_t count)
{
	return count * PMS_ARCH_TAIL_CALL_EXTRA *
		       thread->overhead.costs->of[PMS_COST_PLAIN][column] >>
	       PMS_COST_FRACTION;
}

/* Closes the top call as if it had returned just before `next` was called. */
static void close_before(struct pms_thread *thread, const struct pms_call *next, int64_t count)
{
	for (unsigned i = 0; i < thread->overhead.columns; i++)
		thread->reading[i] =
			next->columns[i].start - extra_of(thread, i, count) -
			(thread->overhead.costs->of[PMS_COST_OUTER][i] >> PMS_COST_FRACTION);
	thread->calls.top->traits.missed |= next->traits.missed;
	/*
	 * The call ends out of order, so a trace can no longer tell whose callees the others are.
	 */
	pms_log_clear(&thread->log);
	pms_return_close_paused(thread, NULL);
	pms_log_clear(&thread->log);
}

/* Takes the finished calls out of the chains of tail calls, and returns how many there were. */
static int64_t shorten_chains(struct pms_thread *thread)
{
	struct pms_calls *calls = &thread->calls;
	const struct pms_call *last = calls->top;
	uint64_t now[PMS_COLUMNS_MAX];
	int64_t closed = 0;

	memcpy(now, thread->reading, sizeof(now));
	calls->top = calls->bottom;
	for (struct pms_call *call = calls->bottom; call != last;) {
		call = pms_call_above(calls, call);
		calls->top = pms_call_above(calls, calls->top);
		if (calls->top != call)
			memcpy(calls->top, call, calls->call_size);
		for (unsigned i = 0; i < thread->overhead.columns; i++)
			calls->top->columns[i].start -= extra_of(thread, i, closed);
		if (call != last && is_finished(call, pms_call_above(calls, call)))
			close_before(thread, pms_call_above(calls, call), ++closed);
	}
	memcpy(thread->reading, now, sizeof(now));
	pms_readings_charge(thread, PMS_COST_PLAIN, closed * PMS_ARCH_TAIL_CALL_EXTRA);
	return closed;
}

/* The old stack stays in the pool until the thread ends. */
static void grow(struct pms_thread *thread)
{
	struct pms_thread_cold *cold = thread->cold;
	size_t size = PMS_MIN(4 * cold->depth.size, (PMS_DEPTH_MAX + 2) * thread->calls.call_size);
	struct pms_slow_section section;
	void *memory;

	if (size <= cold->depth.size)
		return;
	pms_slow_section_begin(&section, &pms_thread_counting, false);
	memory = pms_pool_take(&cold->pool, size);
	if (memory) {
		pms_calls_move(&thread->calls, memory, size);
		cold->depth.size = size;
	}
	pms_slow_section_end(&section);
}

bool pms_depth_make_room(struct pms_thread *thread)
{
	struct pms_depth *depth = &thread->cold->depth;

	/* In a very deep recursion every call comes here, and must not search the whole stack. */
	if (depth->calls_to_refuse) {
		depth->calls_to_refuse--;
		return false;
	}
	if (shorten_chains(thread) <= (int64_t)pms_calls_depth(&thread->calls))
		grow(thread);
	if (thread->calls.top != thread->calls.limit)
		return true;
	depth->calls_to_refuse = PMS_DEPTH_MAX;
	pms_process_lose(
		PMS_LOSS_DEPTH,
		"recursion: calls inside thousands of other hooked calls are counted but not measured; add /count to the function that recurses");
	return false;
}
