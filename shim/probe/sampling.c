#include "probe/sampling.h"

#include "stats/calls.h"
#include "thread/slow_section.h"

/* Short: a call takes less than this many probes. Hot: its probes are more than 1/this of the run.
 */
#define SHORT_IN_PROBES 20
#define HOT_PART 1000

/* A recursion adds nothing to its row's total until its outermost call returns. */
static int64_t work_so_far(struct pms_thread *thread, const struct pms_row *row, uint64_t probe)
{
	for (struct pms_call *call = thread->bottom; row->open && call != thread->top;) {
		call = pms_call_above(thread, call);
		if (call->row == row)
			return (int64_t)(thread->paused_at.values[0] - thread->overhead[0] -
					 call->marks[0].start -
					 ((thread->probes - call->probes) * probe >>
					  PMS_COST_FRACTION));
	}
	return 0;
}

void pms_sampling_review(struct pms_thread *thread, struct pms_hook *hook,
			 const struct pms_row *row)
{
	const struct pms_lane_sums *time = pms_row_lane(row, 1),
				   *idle = pms_row_lane(row, 1 + thread->idle_at);
	uint64_t probe =
		thread->costs->of[PMS_COST_INNER][0] + thread->costs->of[PMS_COST_OUTER][0];
	uint64_t spent = row->calls * probe >> PMS_COST_FRACTION;
	int64_t work =
		(int64_t)(time->cells[0].total - (time->descendants * probe >> PMS_COST_FRACTION));
	struct pms_slow_section section;

	if (row->flags & PMS_ROW_IDLE)
		work += (int64_t)idle->cells[0].total;
	work = PMS_MAX(work + work_so_far(thread, row, probe), (int64_t)time->cells[0].self);
	if (work > (int64_t)(SHORT_IN_PROBES * spent) ||
	    spent < (pms_clock_now() - thread->whole.began) / HOT_PART ||
	    !__atomic_exchange_n(&hook->measured, false, __ATOMIC_RELAXED))
		return;
	pms_slow_section_begin(&section, &pms_thread_counting, false);
	hook->record->reason = pms_process_add_text(
		hook->record->method == PMS_METHOD_GOT
			? "only imported calls are seen, and they are so short and frequent that "
			  "only the first were measured; set PMSHIM_SAMPLE=1 to measure all"
			: "its calls are so short and frequent that only the first were measured; "
			  "set PMSHIM_SAMPLE=1 to measure all");
	hook->record->method = PMS_METHOD_ENTRY_ONLY;
	pms_slow_section_end(&section);
}
