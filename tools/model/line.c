/* The figures of one line of a rollup, scaled up to all its calls. */
#include <math.h>

#include "model/rollup.h"
#include "tool.h"

double rollup_scale(const struct rollup *rollup, const struct figures *figures, int event)
{
	struct sums sums = figures_sums(figures, event), time = figures_sums(figures, rollup->time);
	double scale;

	if (!sums.measured || !time.measured || event == rollup->samples)
		return 1;
	scale = sums.items ? (double)time.items / (double)sums.items
			   : (double)time.measured / (double)sums.measured;
	if (rollup->profile->is_sampled)
		scale *= (double)figures->calls / ((double)time.measured + (double)time.idle);
	return PMS_MAX(scale, 1);
}

double rollup_idle_scale(const struct rollup *rollup, const struct figures *figures)
{
	struct sums time = figures_sums(figures, rollup->time);

	if (!rollup->profile->is_sampled || !time.idle)
		return 1;
	return fmax((double)figures->calls / ((double)time.measured + (double)time.idle), 1);
}

bool rollup_is_noise(const struct rollup *rollup, double cost, double noise)
{
	return !rollup->query.raw && noise > 0 && cost <= noise;
}

static double scaled_self(const struct rollup *rollup, const struct line *line, int event)
{
	return (double)figures_sums(&line->figures, event).self *
	       rollup_scale(rollup, &line->figures, event);
}

/* Adds the time of open calls to that of the calls that ended, which may be NAN. */
static double with_open_time(double ended, uint64_t open, uint64_t earlier)
{
	return isnan(ended) ? (double)open : fmax(ended + (double)open - (double)earlier, 0);
}

double line_self(const struct rollup *rollup, const struct line *line, int event)
{
	const struct figures *figures = &line->figures;
	double sum;

	if (event == rollup->time && isnan(line->timing.self) && !rare_of(figures)->open_time.total)
		return NAN;
	if (event == rollup->time)
		return with_open_time(line->timing.self, rare_of(figures)->open_time.self,
				      rare_of(figures)->earlier_time.self);
	sum = line->callee ? scaled_self(rollup, line, event) : 0;
	for (const struct line *part = line->callee ? NULL : line->next_part; part;
	     part = part->next_part)
		sum += scaled_self(rollup, part, event);
	return figures_sums(figures, event).measured ? sum : NAN;
}

double line_weight(const struct rollup *rollup, const struct line *line)
{
	return line_self(rollup, line, rollup->lead) + (double)line->inlined;
}

double line_total(const struct rollup *rollup, const struct line *line, int event)
{
	const struct figures *figures = &line->figures;
	struct sums sums = figures_sums(figures, event);

	if (event != rollup->time)
		return sums.outer ? (double)sums.total * rollup_scale(rollup, figures, event) : NAN;
	if (isnan(line->timing.total) &&
	    (line->timing.is_sampled || !rare_of(figures)->open_time.total))
		return NAN;
	return fmax(with_open_time(line->timing.total, rare_of(figures)->open_time.total,
				   rare_of(figures)->earlier_time.total),
		    line_self(rollup, line, event));
}

bool line_has_calls(const struct rollup *rollup, const struct line *line)
{
	return rollup->samples < 0 || line->figures.calls ||
	       (line->callee && line->callee->function->was_hooked);
}

bool line_is_estimate(const struct rollup *rollup, const struct line *line, int event)
{
	if (event == rollup->time)
		return line->timing.is_estimate;
	for (const struct line *part = line->callee ? NULL : line->next_part; part;
	     part = part->next_part)
		if (rollup_scale(rollup, &part->figures, event) > 1)
			return true;
	return line->callee && rollup_scale(rollup, &line->figures, event) > 1;
}

double line_noise(const struct rollup *rollup, const struct line *line, int event)
{
	double sum = 0;

	if (event == rollup->time)
		return line->timing.noise;
	for (const struct line *part = line->callee ? line : line->next_part; part;
	     part = line->callee ? NULL : part->next_part)
		sum += (double)figures_sums(&part->figures, event).noise *
		       rollup_scale(rollup, &part->figures, event);
	return sum;
}

bool line_is_noise(const struct rollup *rollup, const struct line *line, int event)
{
	return rollup_is_noise(rollup, line_self(rollup, line, event),
			       line_noise(rollup, line, event));
}
