#include "probe/multiplex.h"

#include "probe/calibrate.h"
#include "probe/meter.h"
#include "stats/rows.h"
#include "thread/slow_section.h"
#include "thread/totals.h"

#define TURN_NS 2000000
#define WAITS_PER_REVIEW 4096

const uint32_t pms_multiplex_open = 1, pms_multiplex_shut = 0;

/* Where no page shows that a group's turn is over, the clock says so. */
static bool takes_turns_by_clock(const struct pms_counters *counters)
{
	return counters->group_count > 1 && (counters->setup->choice->schedule.overlaps ||
					     counters->groups[0].mode != PMS_GROUP_USER_READS);
}

static const volatile uint32_t *gate_for(const struct pms_counters *counters)
{
	if (takes_turns_by_clock(counters) ||
	    (counters->group_count && counters->lane == PMS_LANE_TIME))
		return &pms_multiplex_shut;
	return counters->active->mode == PMS_GROUP_USER_READS ? &counters->active->pages[0]->index
							      : &pms_multiplex_open;
}

/* A lane is not read before its costs are known. */
static bool move_to(struct pms_thread *thread, unsigned lane)
{
	struct pms_counters *counters = &thread->counters;
	const struct pms_costs *costs = pms_acquire(&counters->setup->costs[lane]);
	struct pms_slow_section section;

	pms_counters_activate(counters, lane);
	if (!costs) {
		pms_slow_section_begin(&section, &pms_thread_counting, false);
		costs = pms_calibrate(thread);
		pms_slow_section_end(&section);
	}
	thread->costs = costs;
	thread->gate = gate_for(counters);
	pms_meter_choose(thread);
	return costs;
}

static void move_on(struct pms_thread *thread)
{
	struct pms_counters *counters = &thread->counters;
	unsigned lane = pms_counters_next_lane(counters);

	if ((lane != counters->lane || !thread->costs) && !move_to(thread, lane))
		move_to(thread, PMS_LANE_TIME);
	if (takes_turns_by_clock(counters))
		thread->turn_ends = pms_clock_now() + pms_clock_span_of(TURN_NS);
	thread->missed = false;
}

void pms_multiplex_take(struct pms_thread *thread)
{
	struct pms_counters *counters = &thread->counters;
	bool by_system = counters->active->mode == PMS_GROUP_SYSTEM_READS;

	if (thread->calibrating)
		return;
	if (takes_turns_by_clock(counters) && pms_clock_now() < thread->turn_ends &&
	    (by_system ? !thread->missed : pms_group_is_running(counters->active)))
		return;
	move_on(thread);
	/* Groups with no counter are waiting for their turn, unless user reads have been switched
	 * off. */
	if (counters->lane == PMS_LANE_TIME && thread->waits++ % WAITS_PER_REVIEW == 0)
		thread->epoch = PMS_NO_EPOCH;
}

static void close_counters(struct pms_thread *thread)
{
	pms_counters_close(&thread->counters);
	thread->whole.row = NULL;
	thread->gate = &pms_multiplex_open;
	pms_meter_switch_off(thread);
}

/* Open calls and rows belong to the setup that they began under. */
static void leave_setup(struct pms_thread *thread)
{
	pms_calls_drop_all(thread);
	pms_rows_forget_places(thread);
	thread->paused = false;
}

void pms_multiplex_review(struct pms_thread *thread, bool stopped)
{
	struct pms_counters *counters = &thread->counters;
	const struct pms_setup *before = counters->setup;

	if (before)
		pms_totals_publish(thread, true);
	if (before && !stopped && !thread->stopped && !pms_counters_are_outdated(counters))
		return;
	close_counters(thread);
	thread->stopped = stopped;
	if (!stopped && !pms_counters_open(counters)) {
		pms_rows_out_of_memory();
		close_counters(thread);
		thread->stopped = true;
	}
	if (thread->stopped || !before || counters->setup != before)
		leave_setup(thread);
	if (thread->stopped || !counters->setup->choice->timed)
		return;
	thread->costs = NULL;
	move_on(thread);
	thread->timed = true;
	thread->timed_slots = thread->slot_count;
	thread->pending = 0;
	pms_totals_begin(thread);
}
