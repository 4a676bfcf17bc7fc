#include "thread/readings.h"

void pms_readings_change_group(struct pms_thread *thread)
{
	const struct pms_group *group = thread->cold->counters.active;

	pms_calls_miss(&thread->calls, PMS_HARDWARE);
	thread->cold->readings.off_pmu[PMS_HARDWARE] = PMS_UNREAD;
	thread->cold->readings.unread |= 1U << PMS_HARDWARE;
	if (thread->reader.kind != PMS_READER_CACHED)
		return;
	thread->page_cache = (struct pms_page_cache){0};
	for (unsigned i = 0; i < group->count; i++)
		thread->page_cache.pages[i] = group->pages[i];
	pms_readings_fill_cache(thread, group->count);
}

/* Stores a source's columns of the raw reading in `values`, less the overhead. */
PMS_INLINE void accept_source(struct pms_thread *thread, unsigned source, unsigned first_column,
			      unsigned count, uint64_t *values)
{
	struct pms_reading_state *state = &thread->cold->readings;

	if (!count)
		return;
	if (pms_unlikely(state->raw.off_pmu[source] == PMS_UNREAD)) {
		state->unread |= 1U << source;
		state->group_was_off |= source == PMS_HARDWARE;
		return;
	}
	pms_readings_note_off_pmu(thread, source, state->raw.off_pmu[source]);
	for (unsigned i = first_column; i < first_column + count; i++)
		values[i] = state->raw.values[i] - pms_readings_overhead(thread, i);
}

PMS_INLINE void accept_events(struct pms_thread *thread, uint64_t *values)
{
	const struct pms_row_shape *shape = &thread->shape;

	thread->cold->readings.unread = 0;
	accept_source(thread, PMS_HARDWARE, 1, shape->hardware_count, values);
	accept_source(thread, PMS_SOFTWARE, shape->software_column, shape->software_count, values);
}

/*
 * Noting that the group has been off the PMU takes more instructions than an ordinary reading, and
 * they would count as the call's. So the reading is then taken once more.
 */
void pms_readings_take_events_before_call(struct pms_thread *thread)
{
	struct pms_reading_state *state = &thread->cold->readings;
	/* Volatile, so that the compiler gives both passes the same code. */
	volatile unsigned passes = 0;
	uint64_t off_pmu;

	do {
		off_pmu = state->off_pmu[PMS_HARDWARE];
		pms_counters_read_before(&thread->cold->counters, &state->raw);
		accept_events(thread, thread->reading);
	} while (state->off_pmu[PMS_HARDWARE] != off_pmu && !passes++);
}

void pms_readings_take_after_call(struct pms_thread *thread)
{
	struct pms_reading_state *state = &thread->cold->readings;

	if (thread->reader.kind == PMS_READER_CLOCK) {
		thread->reading[0] = pms_arch_ticks() + thread->overhead.of[0].bias;
		state->unread = 0;
		return;
	}
	pms_counters_fence();
	thread->reading[0] = pms_clock_now() + thread->overhead.of[0].bias;
	pms_counters_read_after(&thread->cold->counters, &state->raw);
	accept_events(thread, thread->reading);
}

void pms_readings_charge(struct pms_thread *thread, enum pms_cost cost, int64_t count)
{
	pms_overhead_charge_earlier(&thread->overhead, thread->overhead.columns, cost, count,
				    thread->reading);
}

void pms_readings_pause_at_reading(struct pms_thread *thread)
{
	thread->cold->readings.paused = pms_calls_any_open(&thread->calls);
	if (thread->overhead.pending_calls)
		pms_readings_charge(thread, PMS_COST_COUNTED,
				    pms_overhead_take_pending(&thread->overhead));
}

void pms_readings_pause(struct pms_thread *thread)
{
	if (pms_calls_any_open(&thread->calls))
		pms_readings_take_after_call(thread);
	pms_readings_pause_at_reading(thread);
}

void pms_readings_cancel_pause(struct pms_thread *thread)
{
	thread->cold->readings.paused = false;
}

/* If a source could not measure the pause, then it cannot measure the calls around it either. */
static void add_pause(struct pms_thread *thread, unsigned source, unsigned first_column,
		      unsigned count, const uint64_t *now, bool is_measured)
{
	if (count && !is_measured)
		pms_calls_miss(&thread->calls, source);
	for (unsigned i = first_column; is_measured && i < first_column + count; i++)
		thread->overhead.of[i].bias -= now[i] - thread->reading[i];
}

static PMS_NOINLINE void resume_events(struct pms_thread *thread)
{
	struct pms_reading_state *state = &thread->cold->readings;
	const struct pms_row_shape *shape = &thread->shape;
	uint64_t off_pmu[PMS_SOURCES] = {state->off_pmu[0], state->off_pmu[1]};
	uint64_t *now = state->raw.values;
	unsigned unread = state->unread;

	pms_counters_read_before(&thread->cold->counters, &state->raw);
	accept_events(thread, now);
	unread |= state->unread;
	add_pause(thread, PMS_HARDWARE, 1, shape->hardware_count, now,
		  !(unread & 1U << PMS_HARDWARE) &&
			  off_pmu[PMS_HARDWARE] == state->off_pmu[PMS_HARDWARE]);
	add_pause(thread, PMS_SOFTWARE, shape->software_column, shape->software_count, now,
		  !(unread & 1U << PMS_SOFTWARE) &&
			  off_pmu[PMS_SOFTWARE] == state->off_pmu[PMS_SOFTWARE]);
}

void pms_readings_resume(struct pms_thread *thread)
{
	if (!thread->cold->readings.paused)
		return;
	thread->cold->readings.paused = false;
	if (thread->overhead.columns > 1)
		resume_events(thread);
	/* The clock goes on from the reading at which it was paused. */
	thread->overhead.of[0].bias = thread->reading[0] - pms_clock_now();
}
