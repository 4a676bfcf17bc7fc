#include "record/meter.h"

#include "record/detour.h"

#define UNREAD_PER_CHECK 4096

void pms_meter_finish_slowly(struct pms_thread *thread, const struct pms_regs *regs)
{
	uintptr_t frame = pms_regs_frame(regs);

	if (thread->top->frame == frame || pms_calls_unwind_to(thread, frame))
		while (thread->top != thread->bottom && pms_call_frame(thread->top) == frame)
			pms_meter_pop(thread, regs, thread->readings, thread->columns);
	pms_guard_release(thread);
}

/* Any mix of sources */

void pms_meter_review(struct pms_thread *thread)
{
	if (pms_counters_are_outdated(&thread->counters)) {
		pms_counters_close(&thread->counters);
		pms_meter_open(thread);
	}
}

/* An event with no counter is waiting for its turn, unless user reads have been switched off. */
PMS_INLINE void check_now_and_then(struct pms_thread *thread, const struct pms_group *group)
{
	if (pms_unlikely(!group->pages[0]->index) && thread->unread++ % UNREAD_PER_CHECK == 0)
		thread->epoch = PMS_NO_EPOCH;
}

static PMS_NOINLINE void reopen(struct pms_thread *thread)
{
	struct pms_detour detour;

	if (pms_process_is_borrowed())
		return;
	pms_detour_begin(&detour, &pms_thread_counting, true);
	pms_counters_close(&thread->counters);
	pms_meter_open(thread);
	pms_detour_end(&detour);
	pms_counters_read_before(&thread->counters, thread->readings);
}

static uintptr_t start_any(struct pms_thread *thread, struct pms_call *call, uintptr_t result)
{
	if (thread->counters.groups[PMS_HARDWARE].mode == PMS_GROUP_USER_READS)
		check_now_and_then(thread, &thread->counters.groups[PMS_HARDWARE]);
	if (pms_unlikely(!pms_counters_read_before(&thread->counters, thread->readings)))
		reopen(thread);
	for (unsigned i = 0; i < thread->columns; i++)
		call->marks[i] = (struct pms_mark){thread->readings[i].value, thread->consumed[i],
						   thread->readings[i].gap};
	pms_guard_release(thread);
	return result;
}

static void stop_any(struct pms_thread *thread, const struct pms_regs *regs)
{
	pms_counters_read_after(&thread->counters, thread->readings);
	pms_meter_finish_slowly(thread, regs);
}

/* The CPU's ticks and a fixed number of counters, all read from user space */

#define MOST_UNROLLED 4

PMS_INLINE uintptr_t start_user(struct pms_thread *thread, struct pms_call *call, uintptr_t result,
				unsigned counters)
{
	const struct pms_group *group = &thread->counters.groups[PMS_HARDWARE];

	check_now_and_then(thread, group);
#pragma GCC unroll 5
	for (unsigned i = 0; i <= counters; i++)
		call->marks[i].consumed = thread->consumed[i];
#pragma GCC unroll 5
	for (unsigned i = 1; i <= counters; i++) {
		struct pms_reading reading = pms_page_read(group->pages[i - 1]);

		call->marks[i].start = reading.value;
		call->marks[i].gap = reading.gap;
	}
	call->marks[0].start = pms_arch_ticks();
	pms_guard_release(thread);
	return result;
}

PMS_INLINE void stop_user(struct pms_thread *thread, const struct pms_regs *regs, unsigned counters)
{
	const struct pms_group *group = &thread->counters.groups[PMS_HARDWARE];
	struct pms_reading readings[1 + MOST_UNROLLED];

	readings[0] = (struct pms_reading){pms_arch_ticks(), 0};
#pragma GCC unroll 5
	for (unsigned i = 1; i <= counters; i++)
		readings[i] = pms_page_read(group->pages[i - 1]);
	pms_meter_finish(thread, regs, readings, 1 + counters);
}

#define DEFINE_METER(n)                                                                            \
	static uintptr_t start_##n(struct pms_thread *thread, struct pms_call *call,               \
				   uintptr_t result)                                               \
	{                                                                                          \
		return start_user(thread, call, result, n);                                        \
	}                                                                                          \
	static void stop_##n(struct pms_thread *thread, const struct pms_regs *regs)               \
	{                                                                                          \
		stop_user(thread, regs, n);                                                        \
	}

DEFINE_METER(1)
DEFINE_METER(2)
DEFINE_METER(3)
DEFINE_METER(4)

void pms_meter_open(struct pms_thread *thread)
{
	static const struct pms_meter meters[1 + MOST_UNROLLED] = {
		{start_any, stop_any}, {start_1, stop_1}, {start_2, stop_2},
		{start_3, stop_3},     {start_4, stop_4},
	};
	const struct pms_group *hardware = &thread->counters.groups[PMS_HARDWARE];
	bool unrolled;

	pms_counters_open(&thread->counters);
	unrolled = pms_clock_uses_ticks && hardware->mode == PMS_GROUP_USER_READS &&
		   thread->columns == 1 + hardware->count && hardware->count <= MOST_UNROLLED;
	thread->meter = meters[unrolled ? hardware->count : 0];
	thread->clock_only = pms_clock_uses_ticks && thread->columns == 1;
}
