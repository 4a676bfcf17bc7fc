#include "probe/sampling.h"

#include "thread/slow_section.h"

/* A call is short if it takes less time than this many probes. */
#define SHORT_IN_PROBES 20
/* Calls are frequent if their probes have taken more than one part in this many of the run. */
#define FREQUENT_PART 1000

/* A recursion adds nothing to its row's total until its outermost call returns. */
static int64_t work_in_open_call(const struct pms_thread *thread, const struct pms_row *row,
				 uint64_t probe_cost)
{
	const struct pms_call *outermost = NULL;

	if (row->nesting.open)
		PMS_CALLS_EACH(&thread->calls, call)
			if (call->row == row)
				outermost = call;
	if (!outermost)
		return 0;
	return (int64_t)(thread->reading[0] - outermost->columns[0].start -
			 (pms_calls_descendants(&thread->calls, outermost) * probe_cost >>
			  PMS_COST_FRACTION));
}

static bool is_short_and_frequent(const struct pms_thread *thread, const struct pms_row *row)
{
	const struct pms_costs *costs = thread->overhead.costs;
	const struct pms_lane_sums *time = pms_row_lane(row, 1);
	uint64_t probe_cost = costs->of[PMS_COST_INNER][0] + costs->of[PMS_COST_OUTER][0];
	uint64_t in_probes = row->calls * probe_cost >> PMS_COST_FRACTION;
	int64_t work = (int64_t)(time->cells[0].total -
				 (time->descendants * probe_cost >> PMS_COST_FRACTION));

	if (row->flags & PMS_ROW_IDLE)
		work += (int64_t)pms_row_lane(row, 1 + thread->shape.idle_offset)->cells[0].total;
	work += work_in_open_call(thread, row, probe_cost);
	work = PMS_MAX(work, (int64_t)time->cells[0].self);
	return work <= (int64_t)(SHORT_IN_PROBES * in_probes) &&
	       in_probes >= (pms_clock_now() - thread->cold->totals.clock) / FREQUENT_PART;
}

void pms_sampling_review(struct pms_thread *thread, struct pms_probe *probe,
			 const struct pms_row *row)
{
	struct pms_hook_record *record = probe->scope->record;
	struct pms_slow_section section;

	if (!record || !is_short_and_frequent(thread, row) ||
	    __atomic_exchange_n(&probe->measured_slot, PMS_NO_SLOT, __ATOMIC_RELAXED) ==
		    PMS_NO_SLOT)
		return;
	pms_slow_section_begin(&section, &pms_thread_counting, false);
	record->reason = pms_process_add_text(
		record->method == PMS_METHOD_GOT
			? "only imported calls are seen, and they are so short and frequent that only the first were measured; set PMSHIM_SAMPLE=1 to measure all"
			: "its calls are so short and frequent that only the first were measured; set PMSHIM_SAMPLE=1 to measure all");
	record->method = PMS_METHOD_ENTRY_ONLY;
	pms_slow_section_end(&section);
}
