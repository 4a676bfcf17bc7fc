#include "explore/budget.h"

#include <math.h>
#include <stdlib.h>

#include "live/proc.h"
#include "segment/row.h"
#include "tool.h"

/* Calibration calls an empty function in a loop. In real code, and with a histogram, a probe costs
 * more. */
#define LEAST_CALL_NS 50.0
#define CALIBRATION_FACTOR 1.5
/* The library only counts the calls of a function that is short and frequent. */
#define COUNTED_CALL_NS 20.0
/* Some calls take the probe's slow paths. Samples show that, once they stand for this much time. */
#define TELLING_NS 5e6
#define CORRECTION_MAX 4
#define TOLERATED_DEBT_NS 1e6
/* The savings are at most the budget of this much CPU time. */
#define SAVINGS_NS 3e8
/* Hooks are removed until the rest take this part of the budget, so that it is seldom needed again.
 */
#define HEADROOM 0.6

void budget_begin(struct budget *budget, int pid)
{
	budget->cpu_ns = proc_cpu_ns(pid);
}

static double call_cost_ns(const struct segment *segment)
{
	const struct pms_setup_record *setup;
	double ticks = 0;

	PMS_ARENA_EACH(&segment->arena, &segment->header->setups, setup, sizeof(*setup)) {
		for (size_t lane = 0; lane < PMS_LANES_MAX; lane++) {
			const struct pms_costs *costs =
				pms_arena_at(&segment->arena, setup->costs[lane], sizeof(*costs));

			if (costs)
				ticks = fmax(ticks, (double)costs->of[PMS_COST_INNER][0] +
							    (double)costs->of[PMS_COST_OUTER][0]);
		}
	}
	return fmax(LEAST_CALL_NS,
		    CALIBRATION_FACTOR * ldexp(ticks * (double)segment->header->clock_rate,
					       -32 - PMS_COST_FRACTION));
}

static const struct pms_hook_record *hook_of(const struct hook_load *load,
					     const struct segment *segment)
{
	return pms_arena_at(&segment->arena, load->record, sizeof(struct pms_hook_record));
}

/* Returns what the probes have cost since the last time. */
static double count_calls(struct budget *budget, const struct segment *segment)
{
	const struct pms_thread_record *thread;
	const struct pms_row *row;
	double timed_call_ns = call_cost_ns(segment), all = 0;
	double correction =
		fmin(fmax(budget->sampled_ns / fmax(budget->estimated_ns, TELLING_NS), 1),
		     CORRECTION_MAX);

	TABLE_EACH(budget->loads, load) {
		load->earlier_calls = PMS_MAX(load->earlier_calls, load->calls);
		load->calls = 0;
		load->must_go = false;
	}
	PMS_ARENA_EACH(&segment->arena, &segment->header->threads, thread, sizeof(*thread)) {
		PMS_ARENA_EACH(&segment->arena, &thread->rows, row, sizeof(*row)) {
			struct hook_load model = {.record = row->hook};

			if (!(row->flags & PMS_ROW_THREAD) && !row->folded_into)
				TABLE_GET(budget->loads, model, record)->calls +=
					pms_load(&row->calls);
		}
	}
	TABLE_EACH(budget->loads, load) {
		uint64_t calls = load->calls - PMS_MIN(load->calls, load->earlier_calls);
		const struct pms_hook_record *hook = hook_of(load, segment);
		double cost = (double)calls *
			      (hook && hook->is_dropped ? COUNTED_CALL_NS : timed_call_ns);

		budget->estimated_ns += cost;
		load->recent_ns += cost * correction;
		all += cost * correction;
	}
	return all;
}

/* Returns false if its hook is out already. */
static bool condemn(struct hook_load *load, const struct segment *segment)
{
	const struct pms_hook_record *hook = hook_of(load, segment);
	const struct pms_module_record *module;

	if (!hook || !pms_load(&hook->hooked_since))
		return false;
	PMS_ARENA_EACH(&segment->arena, &segment->header->modules, module, sizeof(*module)) {
		if (module->id != hook->module_id)
			continue;
		load->must_go = true;
		load->address = hook->address;
		load->module_name = pms_arena_text(&segment->arena, module->name);
		load->module_path = pms_arena_text(&segment->arena, module->path);
	}
	return load->must_go;
}

static int best_value_first(const struct hook_load *a, const struct hook_load *b)
{
	return ASCENDING(a->recent_ns / a->worth, b->recent_ns / b->worth);
}

/* Keeps the hooks that tell the most for their cost, as far as they fit. */
static bool condemn_costliest(struct budget *budget, const struct segment *segment,
			      const struct candidates *candidates, double share)
{
	double spent = 0, all, allowed;
	bool any = false;

	TABLE_EACH(budget->loads, load) {
		const struct pms_hook_record *hook = hook_of(load, segment);

		load->worth = 1 + (hook ? (double)candidates_worth(candidates, hook->address) : 0);
		spent += load->recent_ns;
	}
	/* The budget is a share of the program's own time. The kernel's clock of that lags. */
	all = fmax((double)budget->recent_cpu_ns, spent);
	allowed = HEADROOM * share * fmax(all - spent, all / 4);
	HASH_SORT(budget->loads, best_value_first);
	TABLE_EACH(budget->loads, load) {
		if (load->recent_ns <= allowed)
			allowed -= load->recent_ns;
		else
			any |= condemn(load, segment);
	}
	return any;
}

bool budget_check(struct budget *budget, const struct segment *segment,
		  const struct candidates *candidates, double share)
{
	uint64_t cpu_ns = proc_cpu_ns(segment->pid),
		 elapsed = cpu_ns - PMS_MIN(cpu_ns, budget->cpu_ns);
	double excess;
	bool is_in_debt, any;

	if (!elapsed)
		return false;
	budget->cpu_ns = cpu_ns;
	budget->recent_cpu_ns += elapsed;
	excess = count_calls(budget, segment) - share * (double)elapsed;
	budget->debt_ns = fmax(budget->debt_ns + excess, -share * SAVINGS_NS);
	is_in_debt = budget->debt_ns > TOLERATED_DEBT_NS;
	any = is_in_debt && condemn_costliest(budget, segment, candidates, share);
	if (is_in_debt)
		budget->debt_ns = 0;
	if (is_in_debt || excess <= 0) {
		budget->recent_cpu_ns = 0;
		TABLE_EACH(budget->loads, load)
			load->recent_ns = 0;
	}
	return any;
}

void budget_free(struct budget *budget)
{
	FREE_TABLE(budget->loads, (void)0);
}
