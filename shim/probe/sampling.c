#include "probe/sampling.h"

#include "thread/slow_section.h"

/* A call is short if it takes less time than this many probes. */
#define SHORT_IN_PROBES 20
/* Calls are frequent if their probes have taken more than one part in this many of the run. */
#define FREQUENT_PART 1000

/* One call in this many of a dropped hook is still measured. */
#define LATE_PERIOD 2048
/* How many open calls are searched for a drawn one. */
#define MOST_SEARCHED 8

/* The first call has the same chance as any other if the first gap is the shorter of two. */
static uint32_t first_gap(struct pms_sampler *sampler, uint32_t period)
{
	uint32_t one = pms_sampling_gap(sampler, period), other = pms_sampling_gap(sampler, period);

	return PMS_MIN(one, other);
}

void pms_sampling_begin(struct pms_thread *thread)
{
	struct pms_sampler *sampler = &thread->sampler;
	uint32_t period = PMS_MAX(pms_settings.sample, 1U);

	sampler->period = period;
	sampler->random = pms_random_after(pms_clock_now() ^ (uintptr_t)thread);
	sampler->inner_chance = (1ULL << 32) / (pms_settings.callgraph ? 1 : period);
	sampler->countdown = first_gap(sampler, period);
	sampler->counted_countdown =
		pms_settings.sample_auto ? (int32_t)first_gap(sampler, LATE_PERIOD) : INT32_MAX;
	sampler->is_in_draw = false;
}

static bool is_in_drawn_call(const struct pms_thread *thread)
{
	unsigned left = MOST_SEARCHED;

	PMS_CALLS_EACH(&thread->calls, call) {
		if (call->traits.marks & PMS_MARK_DRAWN)
			return true;
		if (!--left)
			break;
	}
	return false;
}

/* While a drawn call is open, every counted call comes here, so that its callees are measured. */
unsigned pms_sampling_marks(struct pms_thread *thread, const struct pms_probe *probe)
{
	struct pms_sampler *sampler = &thread->sampler;
	bool is_drawn;

	if (sampler->counted_countdown >= 0)
		return 0;
	if (!pms_settings.sample_auto || thread->reader.kind == PMS_READER_NONE) {
		sampler->counted_countdown = INT32_MAX;
		return 0;
	}
	is_drawn = !sampler->is_in_draw || pms_sampling_random(sampler) % LATE_PERIOD == 0;
	is_drawn &= pms_load(&probe->is_dropped);
	sampler->is_in_draw = is_drawn || (sampler->is_in_draw && is_in_drawn_call(thread));
	sampler->counted_countdown =
		sampler->is_in_draw ? -1 : (int32_t)pms_sampling_gap(sampler, LATE_PERIOD);
	if (is_drawn)
		return PMS_MARK_LATE | PMS_MARK_DRAWN;
	return probe->is_dropped && thread->calls.top->traits.marks & PMS_MARK_DRAWN ? PMS_MARK_LATE
										     : 0;
}

/* The time that the probe adds to a call, in fixed point with PMS_COST_FRACTION bits of fraction.
 */
static uint64_t cost_of_a_probe(const struct pms_thread *thread)
{
	const struct pms_costs *costs = thread->overhead.costs;

	return costs->of[PMS_COST_INNER][0] + costs->of[PMS_COST_OUTER][0];
}

/*
 * A drawn call takes the probe's long path, and so seldom that its code is out of the caches and
 * the branch predictors. Calibration sees neither. Beside the same calls timed in the usual way,
 * that adds about one probe's cost to each call, and a quarter of one to its caller.
 */
static struct pms_cell without_cold_probes(struct pms_cell time, const struct pms_call *call,
					   uint64_t probe)
{
	int64_t self = (int64_t)(time.self - probe - call->children * probe / 4);
	int64_t total = (int64_t)(time.total - probe - call->descendants * (probe + probe / 4));

	return (struct pms_cell){.self = self, .total = PMS_MAX(total, self)};
}

void pms_sampling_add_late(struct pms_thread *thread, const struct pms_credit *credit)
{
	const struct pms_call *call = credit->call;
	struct pms_draws *draws = pms_call_draws(call, &thread->shape);
	struct pms_cell time = pms_call_time(call, credit->values[0], thread->overhead.costs);
	struct pms_cell busy = credit->idle ? (struct pms_cell){0} : time;
	uint64_t probe = cost_of_a_probe(thread) >> PMS_COST_FRACTION;

	draws->late_calls++;
	draws->late_time.self += busy.self;
	draws->late_time.total += busy.total & credit->outer;
	if (!(call->traits.marks & PMS_MARK_DRAWN))
		return;
	time = without_cold_probes(time, call, probe);
	pms_draws_add(draws, credit->idle ? busy : time, UINT64_MAX);
	draws->resolution += credit->idle ? 0 : probe;
	if (credit->idle ? (int64_t)time.self < (int64_t)probe : pms_draws_are_too_short(draws))
		return;
	/* It stands for calls that were only counted, and so are in the nearest measured caller. */
	PMS_CALLS_EACH(&thread->calls, caller) {
		if (!(caller->traits.marks & PMS_MARK_LATE)) {
			pms_call_draws(caller, &thread->shape)->in_skipped +=
				(LATE_PERIOD - 1) * time.self;
			break;
		}
	}
}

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
	const struct pms_lane_sums *time = pms_row_lane(row, 1);
	uint64_t probe_cost = cost_of_a_probe(thread);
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

	/* Shared rows could not say which of their calls were dropped. */
	if (!record || probe->scope->options.as || !is_short_and_frequent(thread, row) ||
	    __atomic_exchange_n(&probe->measured_slot, PMS_NO_SLOT, __ATOMIC_RELAXED) ==
		    PMS_NO_SLOT)
		return;
	pms_publish(&probe->is_dropped, true);
	record->is_dropped = true;
	pms_slow_section_begin(&section, &pms_thread_counting, false);
	record->reason = pms_process_add_text(
		record->method == PMS_METHOD_GOT
			? "only imported calls are seen, and they are so short and frequent that only the first and a random few were measured; set PMSHIM_SAMPLE=1 to measure all"
			: "its calls are so short and frequent that only the first and a random few were measured; set PMSHIM_SAMPLE=1 to measure all");
	record->method = PMS_METHOD_ENTRY_ONLY;
	pms_slow_section_end(&section);
}
