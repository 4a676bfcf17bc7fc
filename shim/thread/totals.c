#include "thread/totals.h"

#include "rt/sys.h"
#include "stats/draws.h"
#include "thread/invariants.h"
#include "thread/readings.h"

/* What the thread has spent outside all measured calls, from the origin of its readings on. */
static uint64_t spent_outside(const struct pms_thread *thread, unsigned column, uint64_t now)
{
	const struct pms_calls *calls = &thread->calls;

	if (pms_calls_any_open(calls))
		now = pms_call_above(calls, calls->bottom)->columns[column].start;
	return now - calls->bottom->columns[column].in_children +
	       thread->cold->totals.untimed[column];
}

void pms_totals_begin(struct pms_thread *thread)
{
	struct pms_counters *counters = &thread->cold->counters;
	struct pms_totals *totals = &thread->cold->totals;
	const struct pms_calls *calls = &thread->calls;
	struct pms_row *row = pms_rows_add_totals(&thread->cold->rows, counters->setup->ref,
						  counters->setup->layout.words);
	struct pms_reading now = {0};

	pms_counters_read_before(counters, &now);
	totals->clock = now.values[0] = pms_clock_now();
	totals->children = calls->bottom->children;
	totals->descendants = pms_calls_descendants(calls, calls->bottom);
	for (unsigned i = 0; i < thread->overhead.columns; i++) {
		bool is_unread = i && i < thread->shape.software_column &&
				 now.off_pmu[PMS_HARDWARE] == PMS_UNREAD;

		totals->total[i] =
			(is_unread ? 0 : now.values[i]) - pms_readings_overhead(thread, i);
		totals->outside[i] = totals->total[i] - calls->bottom->columns[i].in_children +
				     totals->untimed[i];
	}
	pms_publish(&totals->row, row);
}

void pms_totals_end(struct pms_thread *thread)
{
	pms_lock(&thread->cold->totals.writer);
	thread->cold->totals.row = NULL;
	pms_unlock(&thread->cold->totals.writer);
}

static uint64_t measured_calls(const struct pms_thread *thread)
{
	const struct pms_calls *calls = &thread->calls;
	const struct pms_call *top = pms_load(&calls->top);
	uint64_t sum = 0;

	/* This walks upwards to a fixed end, because the thread may be running meanwhile. */
	for (const struct pms_call *call = calls->bottom; call <= top;
	     call = pms_call_above(calls, call))
		sum += call->descendants;
	return sum - thread->cold->totals.descendants;
}

/* For a lane that has had its columns to itself all the time. `span` is that time. */
static void publish_lane(const struct pms_thread *thread, unsigned index, const uint64_t *values,
			 uint64_t span)
{
	const struct pms_lane *lane = &thread->cold->counters.setup->layout.lanes[index];
	const struct pms_totals *totals = &thread->cold->totals;
	struct pms_lane_sums *sums = pms_row_lane(totals->row, lane->at);

	for (unsigned i = 0, column = lane->column; i < lane->count; i++, column++) {
		uint64_t now = values[i] - pms_readings_overhead(thread, column);

		sums->cells[i].total = now - totals->total[column];
		sums->cells[i].self = spent_outside(thread, column, now) - totals->outside[column];
	}
	/* This is raised each time, so that it is still above 0 after a reset. */
	sums->measured++;
	sums->children = thread->calls.bottom->children - totals->children;
	sums->descendants = measured_calls(thread);
	sums->covered = span;
}

static uint64_t part_of(uint64_t amount, const struct pms_group_totals *totals, uint64_t enabled)
{
	return enabled ? (unsigned __int128)amount * totals->running / enabled : 0;
}

static bool publish_group(struct pms_thread *thread, unsigned index, bool own, uint64_t span)
{
	struct pms_counters *counters = &thread->cold->counters;
	struct pms_group *group = &counters->groups[index];
	const struct pms_lane *lane = &counters->setup->layout.lanes[PMS_LANE_HARDWARE + index];
	struct pms_lane_sums *sums = pms_row_lane(thread->cold->totals.row, lane->at);
	struct pms_group_totals totals;
	uint64_t enabled;

	if (!pms_counters_totals(counters, index, own, &totals))
		return false;
	enabled = totals.enabled;
	if (!enabled && (group == counters->active || totals.values[0]))
		enabled = totals.running = 1;
	if (counters->group_count == 1 && totals.running == enabled && !group->plan->has_shares) {
		if (enabled)
			publish_lane(thread, PMS_LANE_HARDWARE, totals.values, span);
		return true;
	}
	for (unsigned i = 0; i < lane->count; i++)
		sums->cells[i].total = totals.values[i] - group->calibration[i];
	sums->descendants = part_of(measured_calls(thread), &totals, enabled);
	sums->covered = part_of(span, &totals, enabled);
	sums->measured = 0;
	return true;
}

static void publish_software(struct pms_thread *thread, bool own, uint64_t span)
{
	struct pms_counters *counters = &thread->cold->counters;
	struct pms_group_totals totals;

	if (own ? pms_counters_read_software(counters, totals.values) != PMS_UNREAD
		: pms_counters_peek_software(counters, &totals))
		publish_lane(thread, PMS_LANE_SOFTWARE, totals.values, span);
}

/*
 * Gives each row the time of its open calls so far. The calls are marked, so that each takes that
 * back when it returns. Another thread does this only once no call will return any more.
 */
static void publish_open_calls(struct pms_thread *thread, bool own, uint64_t now)
{
	const struct pms_costs *costs = thread->overhead.costs;
	uint64_t inside = 0;

	now -= pms_readings_overhead(thread, 0) +
	       (thread->overhead.pending_calls * costs->of[PMS_COST_COUNTED][0] >>
		PMS_COST_FRACTION);
	PMS_CALLS_EACH(&thread->calls, call)
		pms_call_unfinished(call, &thread->shape)->open = (struct pms_cell){0};
	PMS_CALLS_EACH(&thread->calls, call) {
		struct pms_cell *open = &pms_call_unfinished(call, &thread->shape)->open;
		struct pms_cell time = pms_call_time(call, now, costs);
		int64_t self = PMS_MAX((int64_t)time.self, 0);

		inside += PMS_MAX((int64_t)time.total, self);
		open->self += self;
		if (!call->traits.nesting.any)
			open->total += inside;
		if (own)
			call->traits.marks |= PMS_MARK_PUBLISHED;
		/* The call below has spent nothing of its own since this one began. */
		now = call->columns[0].start;
	}
}

static bool publish(struct pms_thread *thread, bool own)
{
	struct pms_row *row = pms_acquire(&thread->cold->totals.row);
	uint64_t now, span;
	bool complete = true;

	if (!row || thread->cold->totals.is_final ||
	    !pms_counters_peek_clock(&thread->cold->counters, &now))
		return true;
	span = now - thread->cold->totals.clock;
	if (own && !thread->guard)
		pms_invariants_check(thread);
	row->sequence |= 1;
	__atomic_thread_fence(__ATOMIC_RELEASE);
	for (unsigned i = 0; i < thread->cold->counters.group_count; i++)
		complete &= publish_group(thread, i, own, span);
	publish_software(thread, own, span);
	publish_lane(thread, PMS_LANE_TIME, &now, span);
	if (thread->reader.kind != PMS_READER_NONE)
		publish_open_calls(thread, own, now);
	pms_publish(&row->sequence, row->sequence + 1);
	return complete;
}

bool pms_totals_publish(struct pms_thread *thread, bool own)
{
	struct pms_lock *writer = &thread->cold->totals.writer;
	bool complete;

	/* Another thread does not wait, because the owner may have been stopped with the lock. */
	if (own)
		pms_lock(writer);
	else if (!pms_lock_within(writer, 0))
		return false;
	complete = publish(thread, own);
	pms_unlock(writer);
	return complete;
}

void pms_totals_conclude(struct pms_thread *thread)
{
	uint64_t mask = pms_sys_block_signals();

	pms_lock(&thread->cold->totals.writer);
	publish(thread, true);
	thread->cold->totals.is_final = true;
	pms_unlock(&thread->cold->totals.writer);
	pms_sys_restore_signals(mask);
}
