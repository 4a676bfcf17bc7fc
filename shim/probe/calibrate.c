#include "probe/calibrate.h"

#include <string.h>
#include <time.h>

#include "probe/meter.h"
#include "probe/multiplex.h"
#include "probe/sites.h"
#include "rt/sys.h"
#include "stats/rows.h"
#include "thread/stacks.h"

#define MOST_SAMPLES 9
#define MOST_CALLS 16 /* in a sample */
#define SAMPLE_NS 3000
#define SLOW_NS 10000	   /* a probe that makes system calls */
#define STEPPED_NS 1000000 /* one under a debugger or a simulator */
#define MOST_TRIES 200	   /* for one sample */
#define MOST_FAILURES 50

enum row { PARENT, LEAF, COUNTED, MIDDLE, ROWS };
_Static_assert(ROWS == PMS_FIRST_SLOT, "each has a slot");

enum target {
	DRIVER,
	HOOKED,
	ONLY_COUNTED,
	TO_COUNTED,
	TO_HOOKED,
	SPECIAL,
	KEYED,
	LOOKED_UP,
	LOADING,
	PAUSING,
	LONG_EXITING,
	SCATTERED, /* and two more: the same as HOOKED, each with a body of its own */
	HOOKS = SCATTERED + 3,
	PLAIN = HOOKS,
	LONGER,
	JUMPING,
};
_Static_assert(HOOKS == PMS_CALIBRATION_TARGETS, "each has an entry");

/* In each of these the hooked driver calls two targets in turn. */
enum trial {
	BASE,
	NOPS,
	JUMP,
	USUAL,
	COUNT,
	LATE_EXIT,
	TAIL,
	PAUSE,
	EARLY_PAUSE,
	LONG_EXIT,
	LATE_ENTRY,
	SAMPLED,
	KEY,
	LOOKUP,
	LOAD,
	SCATTER,
	TRIALS
};

static const struct {
	enum target first, second;
	bool has_leaf, has_middle;
} trials[TRIALS] = {
	[BASE] = {PLAIN, PLAIN, false, false},
	[NOPS] = {PLAIN, LONGER, false, false},
	[JUMP] = {PLAIN, JUMPING, false, false},
	[USUAL] = {PLAIN, HOOKED, true, false},
	[COUNT] = {PLAIN, ONLY_COUNTED, false, false},
	[LATE_EXIT] = {PLAIN, TO_COUNTED, false, true},
	[TAIL] = {PLAIN, TO_HOOKED, true, true},
	[PAUSE] = {PLAIN, HOOKED, true, false},
	[EARLY_PAUSE] = {PLAIN, PAUSING, true, false},
	[LONG_EXIT] = {PLAIN, LONG_EXITING, true, false},
	[LATE_ENTRY] = {ONLY_COUNTED, HOOKED, true, false},
	[SAMPLED] = {PLAIN, SPECIAL, true, false},
	[KEY] = {PLAIN, KEYED, true, false},
	[LOOKUP] = {PLAIN, LOOKED_UP, true, false},
	[LOAD] = {PLAIN, LOADING, true, false},
	[SCATTER] = {PLAIN, HOOKED, true, false},
};

struct bench {
	struct pms_thread *thread;
	struct pms_row *rows[ROWS], *cache[2];
	unsigned calls, samples;
	bool has_hardware, failed;
	int64_t taken[ROWS][PMS_COLUMNS_MAX][MOST_SAMPLES];
	/* Self cost for each turn of the driver, with PMS_COST_FRACTION more bits. */
	int64_t found[TRIALS][ROWS][PMS_COLUMNS_MAX], spread[PMS_COLUMNS_MAX];
	struct pms_costs costs;
};

static const struct pms_costs no_costs;
static struct pms_hook hooks[HOOKS];

static uintptr_t code_of(enum target target)
{
	if (target < HOOKS)
		return (uintptr_t)pms_calibration_entries[target];
	return (uintptr_t)(target == PLAIN    ? pms_calibration_bodies[0]
			   : target == LONGER ? pms_calibration_longer
					      : pms_calibration_jumping);
}

static void define(enum target target, enum row row, uintptr_t resume)
{
	hooks[target] = (struct pms_hook){.resume = resume,
					  .counting_slot = row,
					  .slot = row,
					  .home = row,
					  .measured = row != COUNTED,
					  .is_quick = true};
	hooks[target].long_exit = pms_settings.detail || target == LONG_EXITING;
	pms_calibration_hooks[target] = &hooks[target];
}

void pms_calibrate_init(void)
{
	define(DRIVER, PARENT, (uintptr_t)pms_calibration_driver);
	define(ONLY_COUNTED, COUNTED, code_of(PLAIN));
	define(TO_COUNTED, MIDDLE, code_of(ONLY_COUNTED));
	define(TO_HOOKED, MIDDLE, code_of(HOOKED));
	define(HOOKED, LEAF, code_of(PLAIN));
	for (enum target leaf = SPECIAL; leaf < HOOKS; leaf++) {
		define(leaf, LEAF,
		       leaf < SCATTERED ? code_of(PLAIN)
					: (uintptr_t)pms_calibration_bodies[1 + leaf - SCATTERED]);
		hooks[leaf].slot = leaf < LONG_EXITING ? PMS_NO_SLOT : LEAF;
	}
	hooks[PAUSING].is_quick = false;
	hooks[KEYED].slot = PMS_BY_KEY;
	hooks[KEYED].home = hooks[LOOKED_UP].home = hooks[LOADING].home = PMS_NO_SLOT;
	hooks[LOADING].loads = hooks[LOADING].options.keys[0].expr.loads = 1;
	/* The driver's calls must find their sites at home. */
	pms_site_thunk((uintptr_t)pms_calibration_first_site);
	pms_site_thunk((uintptr_t)pms_calibration_second_site);
}

static void drive(struct bench *bench, enum trial trial)
{
	__typeof__(&pms_calibration_driver) driver = (void *)code_of(DRIVER);
	uint64_t *random = &bench->thread->sampler.random;

	for (unsigned row = 0; row < ROWS; row++) {
		memset(pms_row_words(bench->rows[row]), 0,
		       (1 + bench->thread->idle_at) * sizeof(uint64_t));
		if (bench->thread->detailed)
			pms_row_extremes(bench->rows[row])->floor = UINT64_MAX;
	}
	bench->thread->gate = trial == PAUSE ? &pms_multiplex_shut : &pms_multiplex_open;
	bench->thread->epoch = pms_process_epoch();
	if (trial != SCATTER)
		driver(code_of(trials[trial].first), code_of(trials[trial].second), bench->calls);
	for (unsigned i = 0; trial == SCATTER && i < bench->calls; i++) {
		*random = pms_random_after(*random);
		pms_calibration_driver(
			code_of(PLAIN),
			code_of(*random >> 62 ? SCATTERED + (*random >> 62) - 1 : HOOKED), 1);
	}
}

/* False unless every call was measured. */
static bool take_lane(struct bench *bench, enum trial trial, unsigned index, unsigned sample)
{
	const struct pms_lane *lane = &bench->thread->counters.setup->layout.lanes[index];
	uint64_t expected[ROWS] = {[PARENT] = trial != SCATTER,
				   [LEAF] = trials[trial].has_leaf * bench->calls,
				   [MIDDLE] = trials[trial].has_middle * bench->calls};

	for (unsigned row = 0; row < ROWS && lane->count; row++) {
		const struct pms_lane_sums *sums = pms_row_lane(bench->rows[row], lane->at);

		if (sums->measured != expected[row])
			return false;
		for (unsigned i = 0; i < lane->count; i++)
			bench->taken[row][lane->column + i][sample] = (int64_t)sums->cells[i].self;
	}
	return true;
}

static bool take_sample(struct bench *bench, enum trial trial, unsigned sample)
{
	for (unsigned tries = 0; tries < MOST_TRIES; tries++) {
		drive(bench, trial);
		/* A new epoch sends probes the slow way. */
		if (bench->thread->epoch == pms_process_epoch() &&
		    take_lane(bench, trial, PMS_LANE_TIME, sample) &&
		    take_lane(bench, trial, PMS_LANE_SOFTWARE, sample) &&
		    (!bench->has_hardware ||
		     take_lane(bench, trial, bench->thread->counters.lane, sample)))
			return true;
		if (bench->thread->counters.software.lost || bench->thread->counters.active->lost)
			break;
	}
	return false;
}

static void sort_samples(int64_t *samples, unsigned count)
{
	for (unsigned i = 1; i < count; i++) {
		int64_t moving = samples[i];
		unsigned at = i;

		for (; at && samples[at - 1] > moving; at--)
			samples[at] = samples[at - 1];
		samples[at] = moving;
	}
}

static int64_t for_each_call(const struct bench *bench, int64_t amount)
{
	return amount * (1 << PMS_COST_FRACTION) / bench->calls;
}

/* Medians, so that an interrupt or a cold start spoils nothing. */
static bool run_trial(struct bench *bench, enum trial trial)
{
	unsigned count = bench->samples;

	for (unsigned sample = 0; sample < count; sample++)
		if (!take_sample(bench, trial, sample))
			return false;
	for (unsigned row = 0; row < ROWS; row++) {
		for (unsigned column = 0; column < bench->thread->columns; column++) {
			int64_t *samples = bench->taken[row][column];

			sort_samples(samples, count);
			bench->found[trial][row][column] = for_each_call(bench, samples[count / 2]);
			if (trial == USUAL && row == LEAF)
				bench->spread[column] = for_each_call(
					bench, samples[count * 3 / 4] - samples[count / 4]);
		}
	}
	return true;
}

/* Each target begins with a landing pad, which costs one plain instruction; a leaf then returns.
 */
static void solve(struct bench *bench, unsigned column)
{
	int64_t parent[TRIALS], leaf = bench->found[USUAL][LEAF][column], costs[PMS_COSTS];
	int64_t plain, jump, scatter = bench->found[SCATTER][LEAF][column] - leaf;

	for (unsigned trial = 0; trial < TRIALS; trial++)
		parent[trial] =
			bench->found[trial][PARENT][column] - bench->found[BASE][PARENT][column];
	costs[PMS_COST_PLAIN] = plain = PMS_MAX(parent[NOPS] / PMS_CALIBRATION_NOPS, 0);
	costs[PMS_COST_JUMP] = jump = PMS_MAX(parent[JUMP] - plain, 0);
	costs[PMS_COST_INNER] = leaf - plain - jump;
	costs[PMS_COST_OUTER] = parent[USUAL] + jump;
	costs[PMS_COST_COUNTED] = PMS_MAX(parent[COUNT] - plain + jump, 0);
	costs[PMS_COST_LATE_ENTRY] = parent[LATE_ENTRY] - parent[USUAL] - parent[COUNT];
	costs[PMS_COST_LATE_EXIT] = parent[LATE_EXIT] - parent[USUAL];
	costs[PMS_COST_TAIL_CALLER] = bench->found[TAIL][MIDDLE][column] - costs[PMS_COST_INNER] -
				      costs[PMS_COST_OUTER] - plain;
	costs[PMS_COST_TAIL_CALLEE] = bench->found[TAIL][LEAF][column] - leaf;
	costs[PMS_COST_TAIL_EXIT] = parent[TAIL] - parent[LATE_EXIT];
	costs[PMS_COST_PAUSE] = parent[PAUSE] - parent[USUAL];
	costs[PMS_COST_EARLY_PAUSE] = parent[EARLY_PAUSE] - parent[USUAL];
	costs[PMS_COST_LONG_EXIT] = parent[LONG_EXIT] - parent[USUAL];
	costs[PMS_COST_SPECIAL] = parent[SAMPLED] - parent[USUAL];
	costs[PMS_COST_KEY] = parent[KEY] - parent[USUAL];
	costs[PMS_COST_LOOKUP] = parent[LOOKUP] - parent[USUAL];
	costs[PMS_COST_LOAD] = parent[LOAD] - parent[LOOKUP];
	/* What varies at all varies more in a program, whose caches are colder. */
	costs[PMS_COST_NOISE] = PMS_MAX(scatter, -scatter) + bench->spread[column];
	if (costs[PMS_COST_NOISE] || column == 0)
		costs[PMS_COST_NOISE] = PMS_MAX(costs[PMS_COST_NOISE], costs[PMS_COST_INNER] / 4);
	for (unsigned cost = 0; cost < PMS_COSTS; cost++)
		bench->costs.of[cost][column] = costs[cost];
}

/* All of it takes a few hundred microseconds, or as few calls as will do. */
static void size_up(struct bench *bench)
{
	uint64_t began, took;

	bench->calls = 1;
	drive(bench, USUAL);
	began = pms_sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	took = pms_clock_from_kernel();
	drive(bench, USUAL);
	took = pms_clock_from_kernel() - took;
	/* A thread that has just waited for the CPU is not slow, but one that is stepped is. */
	if (took > STEPPED_NS && pms_sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - began < SLOW_NS * 5)
		took = SLOW_NS / 2;
	bench->calls = PMS_MAX(PMS_MIN(SAMPLE_NS / (took + 1), MOST_CALLS), took < SLOW_NS ? 4 : 1);
	bench->samples = took > STEPPED_NS ? 1 : took > SLOW_NS ? 5 : MOST_SAMPLES;
}

static void run(void *data)
{
	struct bench *bench = data;
	struct pms_thread *self = pms_self;

	pms_peek_ask((uintptr_t)pms_calibration_hooks);
	pms_self = bench->thread;
	size_up(bench);
	for (unsigned trial = 0; trial < TRIALS && !bench->failed; trial++)
		bench->failed = !run_trial(bench, trial);
	pms_self = self;
	for (unsigned column = 0; column < bench->thread->columns && !bench->failed; column++)
		solve(bench, column);
}

/* A thread of its own, which reads the real one's groups and runs on its own spare stack. */
static struct bench *set_up(struct pms_thread *scratch, const struct pms_thread *real)
{
	struct bench *bench = PMS_POOL_NEW(&scratch->pool, struct bench, 1);
	struct pms_row model = {.flags = pms_settings.detail ? PMS_ROW_DETAIL : 0};

	if (!bench)
		return NULL;
	bench->thread = scratch;
	bench->has_hardware =
		real->counters.active->count && !real->counters.active->plan->has_shares;
	memcpy(&scratch->counters, &real->counters, offsetof(struct pms_counters, groups));
	pms_meter_choose(scratch);
	model.word_count = pms_row_words_for(model.flags, scratch->idle_at);
	for (unsigned row = 0; row < ROWS; row++) {
		bench->rows[row] =
			pms_pool_take(&scratch->pool, pms_row_name(&model) - (char *)&model);
		if (!bench->rows[row])
			return NULL;
		*bench->rows[row] = model;
	}
	bench->cache[0] = bench->cache[1] = bench->rows[LEAF];
	scratch->cache = bench->cache;
	scratch->slots = bench->rows;
	scratch->slot_count = scratch->timed_slots = ROWS;
	scratch->calibrating = scratch->timed = true;
	scratch->costs = &no_costs;
	scratch->stack_low = (uintptr_t)scratch->mapping;
	pms_stacks_set_end(scratch, (const uintptr_t *)scratch - 1);
	return bench;
}

static void note_spending(struct pms_group *group, const struct pms_group_totals *before)
{
	struct pms_group_totals after;

	if (pms_group_totals(group, true, &after))
		for (unsigned i = 0; i < group->count; i++)
			group->calibration[i] += after.values[i] - before->values[i];
}

const struct pms_costs *pms_calibrate(struct pms_thread *thread)
{
	struct pms_setup *setup = thread->counters.setup;
	struct pms_thread *scratch = pms_thread_map();
	struct bench *bench = scratch ? set_up(scratch, thread) : NULL;
	unsigned lane = thread->counters.lane;
	struct pms_group_totals before;
	bool counted = pms_group_totals(thread->counters.active, true, &before);

	if (bench) {
		pms_arch_call_on_stack(run, bench, (uintptr_t *)scratch - 2);
		thread->counters.none.generation = scratch->counters.none.generation;
		if (!bench->failed)
			pms_setup_set_costs(setup, lane, &bench->costs);
	}
	if (scratch)
		pms_thread_unmap(scratch);
	if (counted)
		note_spending(thread->counters.active, &before);
	if (setup->costs[lane] ||
	    (lane != PMS_LANE_TIME && ++setup->failed_calibrations[lane] < MOST_FAILURES))
		return setup->costs[lane];
	pms_process_lose(PMS_LOSS_CALIBRATION,
			 "calibration: some figures include the probes' own cost: it could not be "
			 "measured; stop other users of the PMU, or raise 'ulimit -v'");
	pms_setup_set_costs(setup, lane, &no_costs);
	return &no_costs;
}
