#include "model/estimate.h"

#include <math.h>

/* How many calls each drawn one stands for; 0 if none was drawn. */
static double weight_of(const struct draws *draws)
{
	return draws->calls ? fmax((double)draws->from / (double)draws->calls, 1) : 0;
}

/* The standard error of a total that is estimated from a simple random sample. */
static double error_of(const struct draws *draws)
{
	double drawn = (double)draws->calls, all = (double)draws->from, sum = (double)draws->self;
	double variance;

	if (draws->calls < 2)
		return NAN;
	variance = ((double)draws->norm * (double)draws->norm - sum * sum / drawn) / (drawn - 1);
	return all * sqrt(fmax(variance, 0) / drawn * (1 - drawn / all));
}

static double before_sampling(uint64_t timed, uint64_t late)
{
	return (double)(timed - PMS_MIN(timed, late));
}

static double bounded(double estimate, uint64_t timed, double thread_time)
{
	return fmax(fmin(estimate, thread_time), (double)timed);
}

struct timing estimate_by_scaling(struct sums time, double scale)
{
	return (struct timing){
		.self = time.measured ? (double)time.self * scale : NAN,
		.total = time.outer ? (double)time.total * scale : NAN,
		.mean = time.measured ? (double)time.self / (double)time.measured : NAN,
		.error = NAN,
		.noise = (float)((double)time.noise * scale),
		.is_sampled = scale > 1,
		.is_estimate = scale > 1,
	};
}

static void scale_up(struct timing *timing, const struct draws *draws, struct sums time,
		     double scale, double thread_time, bool is_raw)
{
	struct sums corrected = time;
	double self, total;

	if (is_raw)
		sums_correct(&corrected);
	self = before_sampling(corrected.self, draws->late_self) +
	       (double)draws->self * weight_of(draws);
	total = before_sampling(corrected.total, draws->late_total) +
		(double)draws->total * weight_of(draws);
	if (is_raw) {
		self += (double)time.self_probe * scale;
		total += (double)time.total_probe * scale;
	}
	timing->self = bounded(self, time.self, thread_time);
	/* A drawn call may lie inside another, whose time would then be counted twice. */
	timing->total = time.outer < time.measured ? NAN : bounded(total, time.total, thread_time);
	timing->error = (float)(error_of(draws) > thread_time ? thread_time : error_of(draws));
	timing->noise *= (float)scale;
	timing->is_sampled = true;
}

struct timing estimate_from_draws(const struct figures *figures, struct sums time,
				  double thread_time, bool is_raw)
{
	const struct draws *draws = &rare_of(figures)->draws;
	struct timing timing = estimate_by_scaling(time, 1);
	double ended = (double)figures->calls - (double)figures->open;
	double timed = (double)time.measured + (double)time.idle, scale = 1;
	bool has_untimed = timed < ended;

	timing.is_lower_bound = has_untimed && draws->from && !draws->calls;
	if (!time.measured)
		return timing;
	if (has_untimed && draws->calls && draws->calls < draws->from) {
		scale = ended / timed;
		scale_up(&timing, draws, time, scale, thread_time, is_raw);
	}
	timing.self = fmax(timing.self - (double)draws->in_skipped, 0);
	timing.mean = timing.self / ((double)time.measured * scale);
	timing.is_estimate = timing.is_sampled || draws->in_skipped;
	return timing;
}

double estimate_part(const struct draws *part, uint64_t timed, const struct draws *whole)
{
	return fmax(before_sampling(timed, part->late_self) +
			    (double)part->self * weight_of(whole) - (double)part->in_skipped,
		    0);
}
