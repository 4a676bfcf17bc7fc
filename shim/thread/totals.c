#include "thread/totals.h"

#include "stats/calls.h"
#include "stats/rows.h"

void pms_totals_begin(struct pms_thread *thread)
{
	struct pms_whole *whole = &thread->whole;
	struct pms_reading *now = &thread->reading;

	whole->row = pms_rows_add_totals(thread);
	pms_counters_read_before(&thread->counters, now);
	whole->began = now->values[0];
	whole->probes = thread->probes;
	whole->children = thread->bottom->children;
	for (unsigned i = 0; i < thread->columns; i++) {
		bool unread = i && i <= thread->counters.setup->choice->schedule.widest &&
			      thread->counters.group_count && now->gaps[PMS_HARDWARE] == PMS_UNREAD;

		whole->total[i] = (unread ? 0 : now->values[i]) - thread->overhead[i];
		whole->self[i] = whole->total[i] - thread->consumed[i];
	}
}

/* For a lane that had its columns to itself, all the time. */
static void publish_lane(const struct pms_thread *thread, unsigned index, const uint64_t *values,
			 uint64_t span)
{
	const struct pms_lane *lane = &thread->counters.setup->layout.lanes[index];
	const struct pms_call *first = pms_call_above(thread, thread->bottom);
	struct pms_lane_sums *sums = pms_row_lane(thread->whole.row, lane->at);
	const struct pms_whole *whole = &thread->whole;

	for (unsigned i = 0, column = lane->column; i < lane->count; i++, column++) {
		uint64_t now = values[i] - thread->overhead[column];

		sums->cells[i].total = now - whole->total[column];
		sums->cells[i].self =
			(thread->top == thread->bottom
				 ? now - thread->consumed[column]
				 : first->marks[column].start - first->marks[column].consumed) -
			whole->self[column];
	}
	/* It grows with each publishing, to outlast a reset. */
	sums->measured++;
	sums->children = thread->bottom->children - whole->children;
	sums->descendants = thread->probes - whole->probes;
	sums->covered = span;
}

static uint64_t part_of(uint64_t amount, const struct pms_group_totals *totals, uint64_t enabled)
{
	return enabled ? (unsigned __int128)amount * totals->running / enabled : 0;
}

static bool publish_group(struct pms_thread *thread, unsigned index, bool own, uint64_t span)
{
	struct pms_counters *counters = &thread->counters;
	struct pms_group *group = &counters->groups[index];
	const struct pms_lane *lane = &counters->setup->layout.lanes[PMS_LANE_HARDWARE + index];
	struct pms_lane_sums *sums = pms_row_lane(thread->whole.row, lane->at);
	struct pms_group_totals totals;
	uint64_t enabled;

	if (!pms_group_totals(group, own, &totals))
		return false;
	/* A page's times are those of its last turn, so the latest of any page is the nearest. */
	enabled = totals.enabled;
	for (unsigned i = 0; i < counters->group_count && group->mode == PMS_GROUP_USER_READS; i++)
		enabled = PMS_MAX(enabled, counters->groups[i].pages[0]->time_enabled);
	if (!enabled && (group == counters->active || totals.values[0]))
		enabled = totals.running = 1;
	if (counters->group_count == 1 && totals.running == enabled && !group->plan->has_shares) {
		if (enabled)
			publish_lane(thread, PMS_LANE_HARDWARE, totals.values, span);
		return true;
	}
	for (unsigned i = 0; i < lane->count; i++)
		sums->cells[i].total = totals.values[i] - group->calibration[i];
	sums->descendants = part_of(thread->probes - thread->whole.probes, &totals, enabled);
	sums->covered = part_of(span, &totals, enabled);
	sums->measured = 0;
	return true;
}

static void publish_software(struct pms_thread *thread, bool own, uint64_t span)
{
	struct pms_counters *counters = &thread->counters;
	struct pms_group_totals totals;

	if (own ? pms_counters_read_software(counters, totals.values) != PMS_UNREAD
		: !counters->setup->choice->schedule.usage_count &&
			    pms_group_totals(&counters->software, false, &totals))
		publish_lane(thread, PMS_LANE_SOFTWARE, totals.values, span);
}

bool pms_totals_publish(struct pms_thread *thread, bool own)
{
	struct pms_row *row = thread->whole.row;
	uint64_t now = pms_clock_now(), span = now - thread->whole.began;
	bool complete = true;

	if (!row || pms_acquire(&thread->whole.is_final))
		return true;
	row->sequence |= 1;
	__atomic_thread_fence(__ATOMIC_RELEASE);
	for (unsigned i = 0; i < thread->counters.group_count; i++)
		complete &= publish_group(thread, i, own, span);
	publish_software(thread, own, span);
	publish_lane(thread, PMS_LANE_TIME, &now, span);
	pms_publish(&row->sequence, row->sequence + 1);
	return complete;
}

void pms_totals_conclude(struct pms_thread *thread)
{
	pms_totals_publish(thread, true);
	pms_publish(&thread->whole.is_final, true);
}
