#include "probe/meter.h"

#include <string.h>

#include "probe/multiplex.h"
#include "thread/overhead.h"
#include "thread/slow_section.h"

static PMS_NOINLINE void pop(struct pms_thread *thread, const struct pms_regs *regs)
{
	if (thread->clock_only)
		pms_meter_pop(thread, regs, &thread->reading, 0, false);
	else
		pms_meter_pop(thread, regs, &thread->reading, PMS_METER_ANY, false);
}

static void pop_all_at(struct pms_thread *thread, const struct pms_regs *regs)
{
	uintptr_t frame = pms_regs_frame(regs);
	unsigned tails = 0;

	pms_overhead_pay(thread);
	for (; pms_call_frame(pms_call_below(thread, thread->top)) == frame; tails++) {
		pms_overhead_charge(thread, PMS_COST_TAIL_CALLEE, 1);
		pop(thread, regs);
	}
	pop(thread, regs);
	pms_overhead_charge(thread, PMS_COST_TAIL_EXIT, tails);
}

/* Closes the call that returns here, and those that reached it by jumps. */
static PMS_NOINLINE void finish_slowly(struct pms_thread *thread, const struct pms_regs *regs)
{
	uintptr_t frame = pms_regs_frame(regs);

	if (thread->top->frame == frame) {
		pop_all_at(thread, regs);
		pms_overhead_charge(thread, PMS_COST_LATE_EXIT, 1);
	} else {
		if (pms_calls_unwind_to(thread, frame))
			pop_all_at(thread, regs);
		/* The search takes as long as it takes, so it is a pause that began at the reading.
		 */
		thread->paused = thread->top != thread->bottom;
		memcpy(&thread->paused_at, &thread->reading,
		       offsetof(struct pms_reading, values) + thread->columns * sizeof(uint64_t));
		pms_overhead_resume(thread);
	}
	pms_guard_release(thread);
}

/* Items, detail and recursion. */
PMS_INLINE void finish_at_length(struct pms_thread *thread, const struct pms_regs *regs,
				 unsigned counters)
{
	uintptr_t frame = pms_regs_frame(regs);

	if (pms_unlikely(thread->top->frame != frame || thread->pending ||
			 pms_call_below(thread, thread->top)->frame == frame)) {
		finish_slowly(thread, regs);
		return;
	}
	pms_meter_pop(thread, regs, &thread->reading, counters, false);
	if (thread->top != thread->bottom)
		pms_overhead_charge(thread, PMS_COST_LONG_EXIT, 1);
	pms_guard_release(thread);
}

void pms_meter_finish_clock(struct pms_thread *thread, const struct pms_regs *regs)
{
	finish_at_length(thread, regs, 0);
}

void pms_meter_settle(struct pms_thread *thread, uint64_t weight)
{
	uint64_t consumed[PMS_COLUMNS_MAX];
	bool detailed = thread->detailed;

	memcpy(consumed, thread->consumed, sizeof(consumed));
	thread->detailed = false;
	for (struct pms_call *call = thread->top; call != thread->bottom;
	     call = pms_call_below(thread, call)) {
		struct pms_credit credit = {.call = call,
					    .values = thread->paused_at.values,
					    .overhead = thread->overhead,
					    .consumed = consumed,
					    .weight = weight};

		/* A call that has not returned has no result to count its items by. */
		if (pms_calls_may_be_running(thread, call) && !call->hook->counts_result)
			pms_meter_add(thread, &credit, &thread->paused_at, call->argument,
				      PMS_METER_ANY);
		else
			call->row->open--;
	}
	thread->detailed = detailed;
}

/* Any mix of sources */

/* The program has closed a descriptor of ours. Returns whether the call is still open. */
static PMS_NOINLINE bool reopen(struct pms_thread *thread)
{
	struct pms_slow_section section;

	if (pms_process_is_borrowed() || thread->calibrating)
		return true;
	pms_slow_section_begin(&section, &pms_thread_counting, true);
	pms_multiplex_review(thread, false);
	pms_slow_section_end(&section);
	if (thread->top != thread->bottom)
		pms_counters_read_before(&thread->counters, &thread->reading);
	return thread->top != thread->bottom;
}

static uintptr_t start_any(struct pms_thread *thread, struct pms_call *call, uintptr_t result)
{
	struct pms_counters *counters = &thread->counters;

	pms_counters_read_before(counters, &thread->reading);
	if (pms_likely(!counters->active->lost && !counters->software.lost) || reopen(thread)) {
		for (unsigned i = 0; i < thread->columns; i++) {
			pms_meter_mark(thread, call, i, thread->reading.values[i]);
			call->marks[i].consumed = thread->consumed[i];
		}
		call->gaps[PMS_HARDWARE] = thread->reading.gaps[PMS_HARDWARE];
		call->gaps[PMS_SOFTWARE] = thread->reading.gaps[PMS_SOFTWARE];
	}
	pms_guard_release(thread);
	return result;
}

static PMS_NOINLINE void finish_any(struct pms_thread *thread, const struct pms_regs *regs)
{
	finish_at_length(thread, regs, PMS_METER_ANY);
}

static void stop_any(struct pms_thread *thread, const struct pms_regs *regs)
{
	pms_counters_read_after(&thread->counters, &thread->reading);
	pms_meter_finish(thread, regs, &thread->reading, PMS_METER_ANY, finish_any);
}

/* The CPU's ticks and a fixed number of counters, all read from user space */

#define MOST_UNROLLED 4

PMS_INLINE uintptr_t start_user(struct pms_thread *thread, struct pms_call *call, uintptr_t result,
				unsigned counters)
{
	uint64_t values[MOST_UNROLLED] = {0};

#pragma GCC unroll 5
	for (unsigned i = 0; i <= counters; i++)
		call->marks[i].consumed = thread->consumed[i];
	call->gaps[PMS_HARDWARE] = pms_group_read_pages(thread->counters.active, values, counters);
#pragma GCC unroll 4
	for (unsigned i = 0; i < counters; i++)
		pms_meter_mark(thread, call, 1 + i, values[i]);
	pms_meter_mark(thread, call, 0, pms_arch_ticks());
	pms_guard_release(thread);
	return result;
}

PMS_INLINE void stop_user(struct pms_thread *thread, const struct pms_regs *regs, unsigned counters,
			  pms_meter_finisher *otherwise)
{
	struct pms_reading reading;

#pragma GCC unroll 5
	for (unsigned i = 1; i <= counters; i++)
		reading.values[i] = 0;
	reading.values[0] = pms_arch_ticks();
	reading.gaps[PMS_HARDWARE] =
		pms_group_read_pages(thread->counters.active, reading.values + 1, counters);
	pms_meter_finish(thread, regs, &reading, counters, otherwise);
}

#define DEFINE_METER(n)                                                                            \
	static uintptr_t start_##n(struct pms_thread *thread, struct pms_call *call,               \
				   uintptr_t result)                                               \
	{                                                                                          \
		return start_user(thread, call, result, n);                                        \
	}                                                                                          \
	static PMS_NOINLINE void finish_##n(struct pms_thread *thread,                             \
					    const struct pms_regs *regs)                           \
	{                                                                                          \
		finish_at_length(thread, regs, n);                                                 \
	}                                                                                          \
	static void stop_##n(struct pms_thread *thread, const struct pms_regs *regs)               \
	{                                                                                          \
		stop_user(thread, regs, n, finish_##n);                                            \
	}

DEFINE_METER(1)
DEFINE_METER(2)
DEFINE_METER(3)
DEFINE_METER(4)

static void stop_nothing(struct pms_thread *thread, const struct pms_regs *regs)
{
	pms_calls_note_orphan(pms_regs_frame(regs));
	pms_guard_release(thread);
}

void pms_meter_switch_off(struct pms_thread *thread)
{
	thread->timed = thread->clock_only = false;
	thread->timed_slots = 0;
	thread->meter.stop = stop_nothing;
}

void pms_meter_choose(struct pms_thread *thread)
{
	static const struct pms_meter meters[1 + MOST_UNROLLED] = {
		{start_any, stop_any}, {start_1, stop_1}, {start_2, stop_2},
		{start_3, stop_3},     {start_4, stop_4},
	};
	const struct pms_setup *setup = thread->counters.setup;
	const struct pms_group *group = thread->counters.active;
	bool plain = pms_clock_uses_ticks && !pms_settings.fenced &&
		     !setup->layout.lanes[PMS_LANE_SOFTWARE].count;
	bool unrolled = plain && group->mode == PMS_GROUP_USER_READS && !group->plan->has_shares &&
			group->count <= MOST_UNROLLED;
	size_t depth;

	thread->meter = meters[unrolled ? group->count : 0];
	thread->clock_only = plain && setup->columns == 1;
	thread->detailed = pms_settings.detail;
	thread->columns = setup->columns;
	thread->idle_at = setup->layout.words;
	thread->hardware_at = setup->layout.lanes[thread->counters.lane].at;
	thread->call_size = sizeof(struct pms_call) + setup->columns * sizeof(struct pms_mark);
	depth = PMS_MIN(PMS_CALLS_ROOM / thread->call_size - 2, PMS_DEPTH_MAX);
	thread->last = (struct pms_call *)((char *)thread->bottom + depth * thread->call_size);
}
