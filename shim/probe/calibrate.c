#include "probe/calibrate.h"

#include <string.h>
#include <time.h>

#include "probe/nesting.h"
#include "probe/trials.h"
#include "rt/stack.h"
#include "rt/sys.h"
#include "thread/readings.h"

#define MOST_SAMPLES 9
#define MOST_ROUNDS 16 /* of the driver, in one sample */
#define SAMPLE_NS 3000
#define SLOW_NS 10000	   /* a round takes this long if the probes make system calls */
#define STEPPED_NS 1000000 /* and this long under a debugger or a simulator */
#define MOST_TRIES 200	   /* for one sample */
#define CLEAN_TRIES 8	   /* of those, the ones that must have no reading taken again */
#define MOST_STALLS 50
#define STACK_SIZE (32 * PMS_KIB)

/* What is kept from one attempt to the next, for one lane. */
struct pms_calibration {
	const struct pms_setup *setup;
	enum pms_trial next_trial;
	unsigned rounds, samples; /* 0 until they have been chosen */
	uint64_t stalls;	  /* attempts since one last finished a trial */
	/* The group's counts around an attempt. They are here to spare the program's stack. */
	struct pms_group_totals before, after;
	struct pms_trial_results results[]; /* for each column */
};

/* One attempt. It has a thread's state of its own, which reads the real thread's groups. */
struct attempt {
	struct pms_calibration *progress;
	struct pms_thread *thread;
	bool has_hardware;
	struct pms_row *rows[PMS_TRIAL_ROWS + 1], *cache[2];
	int64_t samples[PMS_TRIAL_ROWS][PMS_COLUMNS_MAX][MOST_SAMPLES];
	struct pms_costs costs;
};

void pms_calibrate_init(void)
{
	pms_trials_init();
}

static void drive(struct attempt *attempt, enum pms_trial trial)
{
	struct pms_thread *thread = attempt->thread;

	for (unsigned row = 0; row < PMS_TRIAL_ROWS; row++)
		memset(pms_row_words(attempt->rows[row]), 0,
		       (1 + thread->shape.idle_offset) * sizeof(uint64_t));
	thread->cold->retries = (struct pms_retries){0};
	pms_mode_enter_epoch(thread);
	pms_trials_run(trial, attempt->progress->rounds, &thread->page_cache.locks,
		       &thread->sampler.random);
}

/* False unless the lane measured every call. */
static bool take_lane(struct attempt *attempt, enum pms_trial trial, unsigned index,
		      unsigned sample)
{
	const struct pms_lane *lane = &attempt->progress->setup->layout.lanes[index];

	for (unsigned row = 0; row < PMS_TRIAL_ROWS && lane->count; row++) {
		const struct pms_lane_sums *sums = pms_row_lane(attempt->rows[row], lane->at);

		if (sums->measured != pms_trials_calls(trial, attempt->progress->rounds, row))
			return false;
		for (unsigned i = 0; i < lane->count; i++)
			attempt->samples[row][lane->column + i][sample] =
				(int64_t)sums->cells[i].self;
	}
	return true;
}

/*
 * Whether every probe took the path that the trial is about. Once the cost of a second reading is
 * known, a few of those are let pass, where the perf pages change too often to do without.
 */
static bool was_undisturbed(const struct attempt *attempt, enum pms_trial trial, unsigned tries)
{
	const struct pms_retries *retries = &attempt->thread->cold->retries;

	if (attempt->thread->mode.entry_epoch != pms_process_epoch())
		return false;
	if (trial <= PMS_TRIAL_REREAD)
		return retries->at_returns ==
		       (trial == PMS_TRIAL_REREAD ? attempt->progress->rounds : 0);
	return tries >= CLEAN_TRIES || !(retries->at_entries + retries->at_returns);
}

static bool can_go_on(const struct attempt *attempt)
{
	struct pms_counters *counters = &attempt->thread->cold->counters;

	return !counters->software.lost && !counters->active->lost &&
	       (!attempt->has_hardware || pms_group_is_running(counters->active));
}

static bool take_sample(struct attempt *attempt, enum pms_trial trial, unsigned sample)
{
	for (unsigned tries = 0; tries < MOST_TRIES; tries++) {
		drive(attempt, trial);
		if (was_undisturbed(attempt, trial, tries) &&
		    take_lane(attempt, trial, PMS_LANE_TIME, sample) &&
		    take_lane(attempt, trial, PMS_LANE_SOFTWARE, sample) &&
		    (!attempt->has_hardware ||
		     take_lane(attempt, trial, attempt->thread->cold->counters.lane, sample)))
			return true;
		if (!can_go_on(attempt))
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

static int64_t for_each_round(const struct pms_calibration *progress, int64_t amount)
{
	return amount * (1 << PMS_COST_FRACTION) / progress->rounds;
}

/* It keeps medians, so that an interrupt or a cold cache spoils nothing. */
static bool run_trial(struct attempt *attempt, enum pms_trial trial)
{
	struct pms_calibration *progress = attempt->progress;
	unsigned count = progress->samples;

	for (unsigned sample = 0; sample < count; sample++)
		if (!take_sample(attempt, trial, sample))
			return false;
	for (unsigned column = 0; column < progress->setup->columns; column++) {
		struct pms_trial_results *results = &progress->results[column];

		for (unsigned row = 0; row < PMS_TRIAL_ROWS; row++) {
			int64_t *samples = attempt->samples[row][column];

			sort_samples(samples, count);
			results->self[trial][row] = for_each_round(progress, samples[count / 2]);
			if (trial == PMS_TRIAL_USUAL && row == PMS_TRIAL_LEAF)
				results->spread = for_each_round(
					progress, samples[count * 3 / 4] - samples[count / 4]);
		}
	}
	return true;
}

/* All the trials are to take a few hundred microseconds, or else as few calls as will do. */
static void choose_size(struct attempt *attempt)
{
	struct pms_calibration *progress = attempt->progress;
	uint64_t cpu_time = pms_sys_clock_ns(CLOCK_THREAD_CPUTIME_ID),
		 took = pms_clock_from_kernel();

	drive(attempt, PMS_TRIAL_USUAL);
	took = pms_clock_from_kernel() - took;
	cpu_time = pms_sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_time;
	/* A thread that has just waited for the CPU is not slow, but one that is stepped is. */
	if (took > SLOW_NS)
		took = cpu_time;
	progress->rounds =
		PMS_MAX(PMS_MIN(SAMPLE_NS / (took + 1), MOST_ROUNDS), took < SLOW_NS ? 4 : 1);
	progress->samples = took > STEPPED_NS ? 1 : took > SLOW_NS ? 5 : MOST_SAMPLES;
}

static void use_reread_cost(struct attempt *attempt)
{
	const struct pms_calibration *progress = attempt->progress;

	for (unsigned column = 0; column < progress->setup->columns; column++)
		attempt->costs.of[PMS_COST_REREAD][column] =
			pms_trials_reread_cost(&progress->results[column]);
}

static void run_trials(void *data)
{
	struct attempt *attempt = data;
	struct pms_calibration *progress = attempt->progress;
	struct pms_thread *self = pms_self;

	pms_self = attempt->thread;
	/* This first run pays for page faults and a cold cache. */
	drive(attempt, PMS_TRIAL_USUAL);
	if (!progress->samples)
		choose_size(attempt);
	if (attempt->thread->reader.kind != PMS_READER_CACHED)
		progress->next_trial = PMS_MAX(progress->next_trial, PMS_TRIAL_UNHOOKED);
	for (; progress->next_trial < PMS_TRIALS; progress->next_trial++) {
		if (progress->next_trial > PMS_TRIAL_REREAD)
			use_reread_cost(attempt);
		if (!run_trial(attempt, progress->next_trial))
			break;
	}
	pms_self = self;
}

static bool make_rows(struct attempt *attempt)
{
	struct pms_thread *thread = attempt->thread;

	for (unsigned i = 0; i < PMS_TRIAL_ROWS + 1; i++) {
		struct pms_row model = {.flags = thread->shape.flags |
						 (i == PMS_TRIAL_LEAF ? PMS_ROW_DETAIL : 0)};
		struct pms_row *row;

		model.word_count = pms_row_words_for(model.flags, thread->shape.idle_offset);
		row = pms_pool_take(&thread->cold->pool, pms_row_name(&model) - (char *)&model);
		if (!row)
			return false;
		*(attempt->rows[i] = row) = model;
		/* No call is to be kept as one of the slowest, or to be given a piece. */
		if (model.flags & PMS_ROW_DETAIL)
			pms_row_detail(row)->floor = UINT64_MAX;
	}
	attempt->cache[0] = attempt->cache[1] = attempt->rows[PMS_TRIAL_LEAF];
	thread->index =
		(struct pms_row_index){attempt->rows, attempt->cache, PMS_TRIAL_ROWS + 1, 1};
	return true;
}

/* The scratch state reads as the real one would, and takes `stack` for its own. */
static struct attempt *prepare(struct pms_thread *scratch, const struct pms_thread *real,
			       const struct pms_stack *stack)
{
	const struct pms_group *group = real->cold->counters.active;
	struct pms_thread_cold *cold = scratch->cold;
	struct attempt *attempt = PMS_POOL_NEW(&cold->pool, struct attempt, 1);

	if (!attempt)
		return NULL;
	attempt->thread = scratch;
	attempt->has_hardware = group->count && !group->plan->has_shares;
	memcpy(&cold->counters, &real->cold->counters, offsetof(struct pms_counters, groups));
	cold->is_for_calibration = true;
	cold->multiplex.by_clock = real->cold->multiplex.by_clock;
	cold->multiplex.slice_ends = UINT64_MAX;
	cold->stacks = (struct pms_stacks){.own_low = (uintptr_t)stack->low,
					   .own_end = (const uintptr_t *)stack->top - 1};
	scratch->reader = real->reader;
	scratch->shape = real->shape;
	scratch->overhead.columns = real->overhead.columns;
	scratch->overhead.costs = &attempt->costs;
	scratch->sampler.period = real->sampler.period;
	pms_calls_set_columns(&scratch->calls, PMS_CALLS_ROOM, real->overhead.columns);
	pms_nesting_begin(scratch);
	pms_readings_change_group(scratch);
	pms_peek_ask((uintptr_t)&scratch->sampler.random);
	scratch->log.threshold = INT64_MAX;
	if (!make_rows(attempt) ||
	    !pms_log_begin(&scratch->log, &cold->pool, real->log.first ? real->log.columns : 0))
		return NULL;
	pms_mode_follow_slots(scratch);
	return attempt;
}

static void publish_costs(struct attempt *attempt, struct pms_setup *setup, unsigned lane)
{
	for (unsigned column = 0; column < setup->columns; column++)
		pms_trials_solve(&attempt->progress->results[column], column, setup->columns,
				 &attempt->costs);
	pms_setup_set_costs(setup, lane, &attempt->costs);
}

static void make_attempt(struct pms_thread *thread, struct pms_calibration *progress)
{
	struct pms_counters *counters = &thread->cold->counters;
	struct pms_stack stack = {0};
	struct pms_thread *scratch = pms_stack_map(&stack, STACK_SIZE) ? pms_thread_map() : NULL;
	struct attempt *attempt = scratch ? prepare(scratch, thread, &stack) : NULL;
	struct pms_group *group = counters->active;
	bool has_totals = pms_group_totals(group, true, &progress->before);

	if (attempt) {
		attempt->progress = progress;
		pms_arch_call_on_stack(run_trials, attempt, (uintptr_t *)stack.top - 2);
		if (progress->next_trial == PMS_TRIALS)
			publish_costs(attempt, counters->setup, counters->lane);
	}
	if (scratch)
		pms_thread_unmap(scratch);
	pms_stack_unmap(&stack);
	if (has_totals && pms_group_totals(group, true, &progress->after))
		for (unsigned i = 0; i < group->count; i++)
			group->calibration[i] +=
				progress->after.values[i] - progress->before.values[i];
}

static struct pms_calibration *progress_of(struct pms_thread_cold *cold)
{
	struct pms_calibration **place = &cold->calibrations[cold->counters.lane];
	const struct pms_setup *setup = cold->counters.setup;

	if (*place && (*place)->setup == setup)
		return *place;
	*place = pms_pool_take(&cold->pool,
			       sizeof(**place) + setup->columns * sizeof(*(*place)->results));
	if (*place)
		**place = (struct pms_calibration){.setup = setup, .rounds = 1};
	return *place;
}

static bool has_left_the_pmu(struct pms_counters *counters)
{
	return counters->active->count && !pms_group_is_running(counters->active);
}

enum pms_calibration_result pms_calibrate(struct pms_thread *thread)
{
	struct pms_counters *counters = &thread->cold->counters;
	struct pms_calibration *progress = progress_of(thread->cold);
	enum pms_trial first;

	if (!progress)
		return PMS_CALIBRATION_FAILING;
	/* On the wrong kind of core, or between rotations, an attempt could only fail. */
	if (has_left_the_pmu(counters))
		return PMS_CALIBRATION_STALLED;
	first = progress->next_trial;
	/* Once it is failing, each attempt waits twice as long as the last. */
	if (progress->stalls < MOST_STALLS || !(progress->stalls & (progress->stalls - 1)))
		make_attempt(thread, progress);
	if (pms_acquire(&counters->setup->costs[counters->lane]))
		return PMS_CALIBRATION_DONE;
	progress->stalls = progress->next_trial == first ? progress->stalls + 1 : 0;
	if (progress->stalls >= MOST_STALLS)
		return PMS_CALIBRATION_FAILING;
	/* The next group's turn has just begun, so an attempt has the best chance now. */
	return !progress->stalls || has_left_the_pmu(counters) ? PMS_CALIBRATION_CUT_SHORT
							       : PMS_CALIBRATION_STALLED;
}
