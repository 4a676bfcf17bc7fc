/* Tells a change in a callee's cost from noise. */
#include <math.h>
#include <strings.h>

#include "model/compare.h"
#include "tool.h"

/* The statistics of one side's cost over its runs. */
struct sample {
	double cost, units, probe_noise;
	double runs, mean, squares; /* the last is the sum of the squared deviations */
};

/* The two-sided 95% point of Student's t. The fit for the tail is good to 0.01. */
static double student_95(double freedom)
{
	static const double points[] = {12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26};
	size_t whole = (size_t)PMS_MAX(freedom + 1e-9, 1);

	return whole <= PMS_COUNT(points) ? points[whole - 1] : 1.96 + 2.6 / freedom;
}

static double units_of(const struct figures *figures, int event, bool per_item)
{
	struct sums sums = figures_sums(figures, event);

	return sums.outer ? (double)(per_item ? sums.items : sums.outer) : 0;
}

static double cost_of(const struct figures *figures, int event, bool per_item)
{
	double units = units_of(figures, event, per_item);

	return units > 0 ? (double)figures_sums(figures, event).total / units : NAN;
}

/* All zeros for a run that never called it. */
static const struct figures *figures_of_run(const struct tally *tally, size_t run)
{
	static const struct figures none;

	return run < tally->run_count ? &tally->runs[run] : &none;
}

/* Welford's method. */
static void add_run(struct sample *sample, double cost)
{
	double before = cost - sample->mean;

	if (isnan(cost))
		return;
	sample->mean += before / ++sample->runs;
	sample->squares += before * (cost - sample->mean);
}

static double variance_of(const struct sample *sample)
{
	return sample->runs > 1 ? sample->squares / (sample->runs - 1) : NAN;
}

static struct sample sample_of(const struct comparison *comparison, const struct change *change,
			       int side, const char *name)
{
	const struct tally *tally = &change->pair->sides[side];
	int event = name ? profile_find_event(comparison->profiles[side], name) : -1;
	double runs = (double)PMS_MAX(comparison->run_counts[side], 1);
	double units = units_of(&tally->all, event, change->per_item);
	struct sample sample = {.cost = cost_of(&tally->all, event, change->per_item),
				.units = units / runs};

	if (!name)
		sample = (struct sample){.cost = (double)tally->all.calls / runs, .units = 1};
	if (units > 0 && !comparison->is_raw)
		sample.probe_noise = (double)figures_sums(&tally->all, event).noise / units;
	for (size_t i = 0; i < comparison->run_counts[side]; i++)
		add_run(&sample, name ? cost_of(figures_of_run(tally, i), event, change->per_item)
				      : (double)figures_of_run(tally, i)->calls);
	return sample;
}

/* Samples belong to no call, so they are compared by the run. Their count is Poisson. */
static struct sample sample_of_samples(const struct comparison *comparison,
				       const struct tally *tally, int side)
{
	int event = profile_samples(comparison->profiles[side]);
	double runs = (double)PMS_MAX(comparison->run_counts[side], 1);
	double total = (double)figures_sums(&tally->all, event).total;
	/* The two sides' noise is added, which for like counts comes to 1.96 standard errors. */
	struct sample sample = {total / runs, 1, .probe_noise = 1.39 * sqrt(total + 1) / runs};

	for (size_t i = 0; i < comparison->run_counts[side]; i++)
		add_run(&sample, (double)figures_sums(figures_of_run(tally, i), event).total);
	return sample;
}

/* Items are known only for measured calls, so a run that left some out has no number. */
static double items_of(const struct figures *figures, int clock)
{
	return clock < 0 || figures_unread(figures, clock)
		       ? NAN
		       : (double)figures_sums(figures, clock).items;
}

static struct sample sample_of_items(const struct comparison *comparison, const struct tally *tally,
				     int side)
{
	int clock = profile_clock(comparison->profiles[side]);
	double runs = (double)PMS_MAX(comparison->run_counts[side], 1);
	struct sample sample = {
		.cost = tally->lacks_items ? NAN : items_of(&tally->all, clock) / runs, .units = 1};

	for (size_t i = 0; i < comparison->run_counts[side]; i++)
		add_run(&sample, items_of(figures_of_run(tally, i), clock));
	return sample;
}

/* The half-width of Welch's 95% interval. A side with one run is assumed to have the other's
 * variance. */
static double run_noise(const struct sample *a, const struct sample *b)
{
	double first = variance_of(a) / a->runs, second = variance_of(b) / b->runs;
	const struct sample *several = a->runs > 1 ? a : b;

	if (several->runs < 2)
		return NAN;
	if (a->runs < 2 || b->runs < 2)
		return student_95(several->runs - 1) *
		       sqrt(variance_of(several) * (1 + 1 / several->runs));
	if (first + second <= 0)
		return 0;
	return student_95((first + second) * (first + second) /
			  (first * first / (a->runs - 1) + second * second / (b->runs - 1))) *
	       sqrt(first + second);
}

static void judge(struct change *change, const struct sample *old, const struct sample *new)
{
	double rise = new->cost - old->cost, noise = run_noise(old, new);
	double probes = old->probe_noise + new->probe_noise;

	if (isnan(rise))
		return;
	if (probes > 0 && !(noise > probes))
		noise = probes;
	change->percent = rise != 0 ? 100 * rise / old->cost : 0;
	change->margin = 100 * noise / old->cost;
	change->weight = fabs(rise) * new->units;
	if (rise == 0)
		change->verdict = UNCHANGED;
	else if (fabs(rise) <= noise)
		change->verdict = WITHIN_NOISE;
	else
		change->verdict = rise > 0 ? ROSE : FELL;
}

struct change compare_pair(const struct comparison *comparison, const struct pair *pair,
			   const char *event)
{
	struct change change = {.pair = pair, .percent = NAN, .margin = NAN};
	bool of_calls = !event || strcasecmp(event, COMPARED_CALLS) == 0;
	bool of_items = event && strcasecmp(event, COMPARED_ITEMS) == 0;
	bool of_samples = event && strcasecmp(event, SAMPLES_EVENT) == 0;
	struct sample samples[SIDES];

	change.per_run = of_calls || of_items || of_samples;
	change.per_item =
		!change.per_run && !pair->sides[OLD].lacks_items && !pair->sides[NEW].lacks_items;
	for (int side = OLD; side < SIDES; side++) {
		if (of_samples)
			samples[side] = sample_of_samples(comparison, &pair->sides[side], side);
		else if (of_items)
			samples[side] = sample_of_items(comparison, &pair->sides[side], side);
		else
			samples[side] =
				sample_of(comparison, &change, side, of_calls ? NULL : event);
		change.costs[side] = samples[side].cost;
	}
	if (of_samples || (pair->sides[OLD].all.calls && pair->sides[NEW].all.calls)) {
		judge(&change, &samples[OLD], &samples[NEW]);
	} else if (pair_has_calls(comparison, pair, OLD) && pair_has_calls(comparison, pair, NEW)) {
		const struct sample *only = &samples[pair->sides[OLD].all.calls ? OLD : NEW];

		change.verdict = only == &samples[OLD] ? VANISHED : APPEARED;
		change.weight = isnan(only->cost) ? 0 : only->cost * only->units;
	}
	return change;
}
