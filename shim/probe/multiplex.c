#include "probe/multiplex.h"

#include "probe/calibrate.h"
#include "probe/readers.h"
#include "segment/figures.h"
#include "thread/readings.h"
#include "thread/slow_section.h"

#define SLICE_NS 2000000
#define WAITS_PER_UPDATE 4096
/* How many rotations one switch may follow, to finish calibration. */
#define MOST_ROTATIONS 64

static const struct pms_costs no_costs;

static bool needs_clock_to_change_groups(const struct pms_counters *counters)
{
	return counters->group_count > 1 && (counters->setup->choice->schedule.overlaps ||
					     counters->groups[0].mode != PMS_GROUP_USER_READS);
}

static void set_reader(struct pms_thread *thread, unsigned reader)
{
	bool keeps_log = thread->log.first;
	unsigned kind = PMS_MIN(reader, PMS_READER_CACHED);

	thread->reader = (struct pms_reader){pms_readers[keeps_log][reader],
					     keeps_log ? PMS_READER_GENERAL : kind, kind};
}

static unsigned choose_reader(const struct pms_thread *thread)
{
	const struct pms_counters *counters = &thread->cold->counters;
	bool checks = PMS_ARCH_UNUSED_COUNTERS_FAULT || counters->setup->choice->has_mixed_cores;

	if (!pms_clock_uses_ticks || pms_settings.fenced || thread->shape.software_count ||
	    thread->cold->multiplex.by_clock || thread->overhead.columns > 1 + PMS_CACHED_MAX)
		return PMS_READER_GENERAL;
	if (!counters->group_count)
		return PMS_READER_CLOCK;
	if (!pms_page_cache_suits(counters->active))
		return PMS_READER_GENERAL;
	return (checks ? PMS_READER_CHECKED : PMS_READER_CACHED) + counters->active->count - 1;
}

static void activate(struct pms_thread *thread, unsigned lane)
{
	struct pms_counters *counters = &thread->cold->counters;
	const struct pms_setup_record *layout = &counters->setup->layout;
	const struct pms_lane *software = &layout->lanes[PMS_LANE_SOFTWARE];

	pms_counters_activate(counters, lane);
	thread->shape = (struct pms_row_shape){
		.idle_offset = layout->words,
		.hardware_at = layout->lanes[lane].at,
		.hardware_count = counters->active->count,
		.software_at = software->at,
		.software_count = software->count,
		.software_column = software->column,
		.flags = pms_settings.sample > 1 || pms_settings.sample_auto ? PMS_ROW_DRAWS : 0};
	/* The baseline lies between the sums and the detail. */
	for (unsigned idle = 0; idle < 2; idle++)
		thread->shape.detail_at[idle] =
			2 * pms_row_words_for(thread->shape.flags | (idle ? PMS_ROW_IDLE : 0),
					      layout->words);
	thread->shape.hardware_offset =
		offsetof(struct pms_row, calls) + thread->shape.hardware_at * sizeof(uint64_t);
	thread->cold->multiplex.by_clock = needs_clock_to_change_groups(counters);
	thread->log.tag.lane = lane;
	thread->cold->multiplex.is_ready = false;
	set_reader(thread, choose_reader(thread));
	pms_readings_change_group(thread);
}

/* The lane is read all the same, and the clock brings the thread back to try calibration again. */
static void do_without_costs(struct pms_thread *thread, unsigned lane)
{
	pms_setup_mark_uncalibrated(thread->cold->counters.setup, lane);
	pms_process_lose(
		PMS_LOSS_CALIBRATION,
		"calibration: some figures include the probes' own cost: it could not be measured; stop other users of the PMU, or raise 'ulimit -v'");
	thread->cold->multiplex.by_clock = true;
	set_reader(thread, PMS_READER_GENERAL);
}

/* A lane is not read before its costs are known, unless calibration keeps failing. */
static enum pms_calibration_result move_to(struct pms_thread *thread, unsigned lane)
{
	struct pms_setup *setup = thread->cold->counters.setup;
	enum pms_calibration_result result = PMS_CALIBRATION_DONE;
	struct pms_slow_section section;
	const struct pms_costs *costs;

	activate(thread, lane);
	if (!pms_acquire(&setup->costs[lane])) {
		pms_slow_section_begin(&section, &pms_thread_counting, false);
		result = pms_calibrate(thread);
		if (lane == PMS_LANE_TIME && result != PMS_CALIBRATION_DONE)
			result = PMS_CALIBRATION_FAILING;
		if (result == PMS_CALIBRATION_FAILING)
			do_without_costs(thread, lane);
		pms_slow_section_end(&section);
	}
	costs = pms_acquire(&setup->costs[lane]);
	thread->overhead.costs = costs ? costs : &no_costs;
	thread->cold->multiplex.is_ready = result == PMS_CALIBRATION_DONE;
	return result;
}

static void choose_group(struct pms_thread *thread)
{
	struct pms_counters *counters = &thread->cold->counters;
	struct pms_multiplex *multiplex = &thread->cold->multiplex;
	enum pms_calibration_result result = PMS_CALIBRATION_CUT_SHORT;

	for (int left = MOST_ROTATIONS; left && result == PMS_CALIBRATION_CUT_SHORT; left--) {
		unsigned lane = pms_counters_next_lane(counters);

		result = lane == counters->lane && multiplex->is_ready ? PMS_CALIBRATION_DONE
								       : move_to(thread, lane);
	}
	if (result != PMS_CALIBRATION_DONE && result != PMS_CALIBRATION_FAILING)
		move_to(thread, PMS_LANE_TIME);
	if (multiplex->by_clock)
		multiplex->slice_ends = pms_clock_now() + pms_clock_span_of(SLICE_NS);
	thread->cold->readings.group_was_off = false;
}

/*
 * The tool takes a probe to cost what it does while a group is read. With no group on the PMU it
 * costs something else, and the difference is charged here.
 */
static void charge_for_waiting(struct pms_thread *thread)
{
	const struct pms_setup *setup = thread->cold->counters.setup;
	struct pms_overhead *overhead = &thread->overhead;

	for (unsigned i = 0; i < overhead->columns; i++) {
		int64_t usual = pms_figures_cost(&pms_arena, setup->record, PMS_LANE_TIME,
						 PMS_COST_OUTER, i);

		thread->reading[i] -= pms_overhead_add(
			overhead, i, overhead->costs->of[PMS_COST_OUTER][i] - usual);
	}
}

/* Other users of the PMU can push a group onto a counter that only some kinds of core have. */
static void avoid_uncommon_counters(const struct pms_thread *thread)
{
	struct pms_slow_section section;

	if (!pms_counters_have_uncommon(&thread->cold->counters))
		return;
	pms_slow_section_begin(&section, &pms_thread_counting, false);
	pms_setup_avoid_uncommon_counters();
	pms_slow_section_end(&section);
}

static void switch_while_paused(struct pms_thread *thread)
{
	struct pms_thread_cold *cold = thread->cold;

	choose_group(thread);
	if (cold->counters.setup->choice->has_mixed_cores)
		avoid_uncommon_counters(thread);
	if (cold->counters.lane != PMS_LANE_TIME || !cold->counters.group_count)
		return;
	if (cold->readings.paused)
		charge_for_waiting(thread);
	/* The groups may be waiting for the PMU, or user-space reads may have been switched off. */
	if (cold->multiplex.waits++ % WAITS_PER_UPDATE == 0)
		pms_mode_ask_for_update(thread);
}

void pms_multiplex_switch(struct pms_thread *thread)
{
	pms_readings_pause(thread);
	if (!thread->cold->is_for_calibration)
		switch_while_paused(thread);
	pms_readings_resume(thread);
}

void pms_multiplex_start(struct pms_thread *thread)
{
	unsigned columns = thread->cold->counters.setup->columns;

	thread->overhead.columns = columns;
	pms_calls_set_columns(&thread->calls, thread->cold->depth.size, columns);
	choose_group(thread);
}

void pms_multiplex_stop(struct pms_thread *thread)
{
	set_reader(thread, PMS_READER_NONE);
	thread->overhead.costs = &no_costs;
	thread->cold->multiplex.is_ready = false;
}
