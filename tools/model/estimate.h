/* Estimates a row's time over all its calls from those that were timed. */
#pragma once

#include "model/figures.h"

/* The time of the calls that have ended, in nanoseconds. NAN is not measured. */
struct timing {
	double self, total;
	double mean;	     /* self in a call that was not idle */
	float error;	     /* the standard error of self, if it comes from two or more draws */
	float noise;	     /* how far the probes can put self off */
	bool is_sampled;     /* self and total are scaled up from some of the calls */
	bool is_estimate;    /* that, or the time of untimed callees was taken out of self */
	bool is_lower_bound; /* some calls were left to sampling, and none of them was drawn */
};

/*
 * `time` is the row's sums of time, from which the probes' cost has been taken unless `is_raw`. The
 * figures must have `draws.is_given`. No estimate is less than what was timed, or more than
 * `thread_time`.
 */
struct timing estimate_from_draws(const struct figures *figures, struct sums time,
				  double thread_time, bool is_raw);
/* Without draws: the sums, multiplied by `scale`. */
struct timing estimate_by_scaling(struct sums time, double scale);

/* The self time that `part` stands for, at the rate at which the calls of `whole` were drawn.
 * `timed` is the self time of its timed calls. */
double estimate_part(const struct draws *part, uint64_t timed, const struct draws *whole);
