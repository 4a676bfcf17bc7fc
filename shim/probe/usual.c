/*
 * The trampolines call the four functions here that are not static, with pms_self. Those for an
 * entry return the address that the hooked function is to return to: one in a thunk if the call is
 * measured, and otherwise the one that it has already.
 *
 * Every call ends its entry in the thread's reader, which is reached by a tail call. So the same
 * instructions follow the first reading, whichever way the call came. What fast.c says of registers
 * holds here too.
 */
#include "probe/readers.h"

#include "probe/fast.h"

typedef uintptr_t start_function(struct pms_thread *thread, struct pms_call *call);

PMS_INLINE uintptr_t start(struct pms_thread *thread, struct pms_call *call)
{
	return ((start_function *)thread->reader.code.start)(thread, call);
}

PMS_INLINE void stop(struct pms_thread *thread, uintptr_t frame)
{
	((pms_return_path *)thread->reader.code.stop)(thread, frame);
}

/* Entry */

PMS_INLINE uintptr_t read_clock_and_open(struct pms_thread *thread, struct pms_call *call)
{
	call->columns[0].in_children = 0;
	call->columns[0].start =
		(call->row->entered = pms_arch_ticks()) + thread->overhead.of[0].bias;
	return pms_entry_finish(thread, call);
}

static uintptr_t start_clock(struct pms_thread *thread, struct pms_call *call)
{
	return read_clock_and_open(thread, call);
}

static uintptr_t start_general(struct pms_thread *thread, struct pms_call *call)
{
	uintptr_t return_address = pms_call_outside(pms_entry_start, thread, call, 0);

	return return_address ? return_address : start(thread, call);
}

static PMS_NOINLINE uintptr_t start_again(struct pms_thread *thread, struct pms_call *call)
{
	return pms_fast_refresh_at_entry(thread, call) ? start(thread, call)
						       : start_clock(thread, call);
}

PMS_INLINE bool is_off_pmu(const struct pms_thread *thread, bool checks)
{
	return checks && pms_unlikely(!thread->page_cache.pages[0]->index);
}

PMS_INLINE uintptr_t start_cached(struct pms_thread *thread, struct pms_call *call, unsigned count,
				  bool checks)
{
	if (is_off_pmu(thread, checks))
		return start_again(thread, call);
#pragma GCC unroll 4
	for (unsigned i = 0; i < count; i++) {
		call->columns[1 + i].in_children = 0;
		call->columns[1 + i].start = pms_page_cache_read(&thread->page_cache, i) +
					     thread->overhead.of[1 + i].bias;
	}
	if (pms_unlikely(!pms_page_cache_is_current(&thread->page_cache, count)))
		return start_again(thread, call);
	return read_clock_and_open(thread, call);
}

/* A slow path may have made the thread's state, so this finds the thread anew. */
PMS_INLINE uintptr_t start_if_prepared(struct pms_call *call, uintptr_t frame)
{
	return call ? start(pms_self, call) : pms_regs_return_address(pms_regs_at(frame));
}

static PMS_NOINLINE uintptr_t enter_slowly(struct pms_thread *thread, struct pms_probe *probe,
					   uintptr_t frame, pms_entry_path slow_path)
{
	return start_if_prepared(
		(struct pms_call *)pms_call_outside(slow_path, thread, probe, frame), frame);
}

static PMS_NOINLINE uintptr_t recheck(struct pms_thread *thread, struct pms_probe *probe,
				      uintptr_t frame, struct pms_row *row)
{
	return start_if_prepared(pms_fast_recheck(thread, probe, frame, row), frame);
}

static PMS_NOINLINE uintptr_t enter(struct pms_thread *thread, struct pms_probe *probe,
				    uintptr_t frame, struct pms_row *row)
{
	const struct pms_regs *regs = pms_regs_at(frame);
	size_t site = pms_site_home(pms_regs_return_address(regs));
	uint64_t doubts;

	if (pms_unlikely(!row))
		return enter_slowly(thread, probe, frame, pms_entry_measure);
	if (pms_unlikely(!pms_fast_fits_under_top(thread, frame)))
		return recheck(thread, probe, frame, row);
	doubts = pms_arch_doubt_caller(regs,
				       pms_fast_top_as_caller(thread, thread->window.readable)) |
		 thread->overhead.pending_calls |
		 (pms_load(&pms_sites[site]) ^ pms_regs_return_address(regs));
	if (pms_any_of(doubts))
		return recheck(thread, probe, frame, row);
	return start(thread,
		     pms_fast_prepare(thread, probe, frame, row, pms_site_return_address(site), 0));
}

uintptr_t pms_usual_enter_plain(struct pms_thread *thread, struct pms_probe *probe, uintptr_t frame)
{
	if (!pms_fast_take_guard(thread, frame))
		return enter_slowly(thread, probe, frame, pms_entry_unready);
	return enter(thread, probe, frame, thread->index.slots[probe->slot]);
}

uintptr_t pms_usual_enter_keyed(struct pms_thread *thread, struct pms_probe *probe, uintptr_t frame)
{
	struct pms_row *row;

	if (!pms_fast_take_guard(thread, frame))
		return enter_slowly(thread, probe, frame, pms_entry_unready);
	row = pms_fast_find_row(thread, probe, frame);
	if ((uintptr_t)row == PMS_ONLY_COUNTED)
		return pms_regs_return_address(pms_regs_at(frame));
	return enter(thread, probe, frame, row);
}

uintptr_t pms_usual_count(struct pms_thread *thread, struct pms_probe *probe, uintptr_t frame)
{
	return start_if_prepared(pms_fast_count(thread, probe, frame), frame);
}

/* Return */

PMS_INLINE void close_call(struct pms_thread *thread, uintptr_t frame, const uint64_t *values,
			   unsigned count, bool keeps_log)
{
	if (keeps_log || pms_any_of(pms_fast_doubt_return(thread, frame))) {
#pragma GCC unroll 5
		for (unsigned i = 0; i <= count; i++)
			thread->reading[i] = values[i];
		(keeps_log ? pms_fast_logged_returns : pms_fast_long_returns)[count](thread, frame);
		return;
	}
	pms_fast_close_usual(thread, thread->calls.top, values, count);
	pms_guard_release(thread);
}

static void stop_clock(struct pms_thread *thread, uintptr_t frame)
{
	uint64_t now = pms_arch_ticks() + thread->overhead.of[0].bias;

	close_call(thread, frame, &now, 0, false);
}

static void log_clock(struct pms_thread *thread, uintptr_t frame)
{
	uint64_t now = pms_arch_ticks() + thread->overhead.of[0].bias;

	close_call(thread, frame, &now, 0, true);
}

static void stop_general(struct pms_thread *thread, uintptr_t frame)
{
	pms_call_outside(pms_return_general, thread, frame, 0);
}

static PMS_NOINLINE void stop_again(struct pms_thread *thread, uintptr_t frame)
{
	if (pms_fast_refresh_at_return(thread, frame))
		stop(thread, frame);
}

PMS_INLINE void stop_cached(struct pms_thread *thread, uintptr_t frame, unsigned count, bool checks,
			    bool keeps_log)
{
	uint64_t values[1 + PMS_CACHED_MAX];

	values[0] = pms_arch_ticks() + thread->overhead.of[0].bias;
	if (is_off_pmu(thread, checks)) {
		stop_again(thread, frame);
		return;
	}
#pragma GCC unroll 4
	for (unsigned i = 0; i < count; i++)
		values[1 + i] = pms_page_cache_read(&thread->page_cache, i) +
				thread->overhead.of[1 + i].bias;
	if (pms_likely(pms_page_cache_is_current(&thread->page_cache, count)))
		close_call(thread, frame, values, count, keeps_log);
	else
		stop_again(thread, frame);
}

/* A new epoch, a thread with no state, or a signal handler inside a probe. */
static PMS_NOINLINE void leave_unready(uintptr_t frame)
{
	struct pms_thread *thread =
		(struct pms_thread *)pms_call_outside(pms_return_unready, NULL, frame, 0);

	if (thread)
		stop(thread, frame);
}

void pms_usual_leave(struct pms_thread *thread, uintptr_t frame)
{
	if (pms_unlikely((pms_load(&pms_process.epoch) ^ thread->mode.return_epoch) |
			 thread->guard)) {
		leave_unready(frame);
		return;
	}
	pms_guard_take(thread, frame);
	stop(thread, frame);
}

/* A cached reader is compiled for each number of counters, so that it has no loop. */
#define DEFINE_READER(name, count, checks)                                                         \
	static uintptr_t start_##name(struct pms_thread *thread, struct pms_call *call)            \
	{                                                                                          \
		return start_cached(thread, call, count, checks);                                  \
	}                                                                                          \
	static void stop_##name(struct pms_thread *thread, uintptr_t frame)                        \
	{                                                                                          \
		stop_cached(thread, frame, count, checks, false);                                  \
	}                                                                                          \
	static void log_##name(struct pms_thread *thread, uintptr_t frame)                         \
	{                                                                                          \
		stop_cached(thread, frame, count, checks, true);                                   \
	}
#define DEFINE_READERS(count)                                                                      \
	DEFINE_READER(cached_##count, count, false)                                                \
	DEFINE_READER(checked_##count, count, true)

DEFINE_READERS(1)
DEFINE_READERS(2)
DEFINE_READERS(3)
DEFINE_READERS(4)

#define READERS(stop)                                                                              \
	{start_general, stop_general}, {start_general, stop_general}, {start_clock, stop##_clock}, \
		{start_cached_1, stop##_cached_1}, {start_cached_2, stop##_cached_2},              \
		{start_cached_3, stop##_cached_3}, {start_cached_4, stop##_cached_4},              \
		{start_checked_1, stop##_checked_1}, {start_checked_2, stop##_checked_2},          \
		{start_checked_3, stop##_checked_3},                                               \
	{                                                                                          \
		start_checked_4, stop##_checked_4                                                  \
	}

const struct pms_reader_code pms_readers[2][PMS_READERS] = {{READERS(stop)}, {READERS(log)}};
