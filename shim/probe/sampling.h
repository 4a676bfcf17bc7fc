/*
 * PMSHIM_SAMPLE: which calls are only counted. A call's self time is known only if its callees are
 * measured too, so more calls are measured than are drawn. The estimates use the drawn ones alone,
 * and every call has the same chance to be one. Context: hot path, with the guard held.
 */
#pragma once

#include "probe/probe.h"
#include "stats/draws.h"
#include "thread/state.h"

#define PMS_SAMPLING_REVIEW 1024 /* calls of a row from one review to the next */

/* Follows the settings from now on. No call may be open. */
void pms_sampling_begin(struct pms_thread *thread);

/* 32 random bits. */
PMS_INLINE uint64_t pms_sampling_random(struct pms_sampler *sampler)
{
	sampler->random = pms_random_after(sampler->random);
	return sampler->random >> 32;
}

/* How many calls to skip, so that one in `period` is drawn and nothing periodic is locked onto. */
PMS_INLINE uint32_t pms_sampling_gap(struct pms_sampler *sampler, uint32_t period)
{
	return pms_sampling_random(sampler) * (2ULL * period - 1) >> 32;
}

/* PMSHIM_SAMPLE=N */

PMS_INLINE bool pms_sampling_draws(struct pms_sampler *sampler)
{
	if (pms_likely(sampler->countdown)) {
		sampler->countdown--;
		return false;
	}
	sampler->countdown = pms_sampling_gap(sampler, sampler->period);
	return true;
}

/*
 * A call has its true path only if its callers are measured, so with paths the calls inside a
 * skipped one are skipped too. That ends after many, since it may be a call that never returns.
 */
PMS_INLINE bool pms_sampling_draws_path(struct pms_thread *thread, const struct pms_probe *probe,
					uintptr_t frame)
{
	struct pms_skipped_call *skipped = &thread->cold->skipped;
	const struct pms_regs *regs = pms_regs_at(frame);
	const struct pms_stacks *stacks = &thread->cold->stacks;
	struct pms_caller caller = {skipped->frame, &skipped->return_address, UINTPTR_MAX,
				    skipped->keeps_frame_pointer};

	if (frame < skipped->frame && frame >= stacks->own_low && skipped->callees_left &&
	    !pms_arch_seek_caller(regs, caller).doubt) {
		skipped->callees_left--;
		return false;
	}
	*skipped = (struct pms_skipped_call){frame < (uintptr_t)stacks->own_end ? frame : 0,
					     pms_regs_return_address(regs), 4096,
					     probe->keeps_frame_pointer};
	if (!pms_sampling_draws(&thread->sampler))
		return false;
	skipped->frame = 0;
	return true;
}

/* Decides for a call whose probe measures. */
PMS_INLINE bool pms_sampling_measures(struct pms_thread *thread, const struct pms_probe *probe,
				      uintptr_t frame)
{
	if (pms_likely(thread->sampler.period <= 1) || pms_calls_any_open(&thread->calls))
		return true;
	return pms_unlikely(pms_settings.callgraph) ? pms_sampling_draws_path(thread, probe, frame)
						    : pms_sampling_draws(&thread->sampler);
}

/* At a return. An outermost call was drawn at its entry, and any other is drawn now. */
PMS_INLINE void pms_sampling_add(struct pms_thread *thread, const struct pms_credit *credit)
{
	struct pms_sampler *sampler = &thread->sampler;
	struct pms_cell time =
		pms_call_time(credit->call, credit->values[0], thread->overhead.costs);
	uint64_t by_chance = -((pms_sampling_random(sampler) - sampler->inner_chance) >> 63);
	uint64_t drawn = pms_arch_select(
		(uintptr_t)credit->parent ^ (uintptr_t)thread->calls.bottom, UINT64_MAX, by_chance);

	pms_draws_add(pms_call_draws(credit->call, &thread->shape),
		      (struct pms_cell){time.self & ~credit->idle, time.total & ~credit->idle},
		      drawn);
}

/* PMSHIM_SAMPLE=auto */

/* Before the call is counted. */
PMS_INLINE bool pms_sampling_review_is_due(const struct pms_row *row)
{
	return (row->calls + 1) % PMS_SAMPLING_REVIEW == 0;
}

/* While paused: drops the probe if this row shows its calls to be too short and frequent. */
void pms_sampling_review(struct pms_thread *thread, struct pms_probe *probe,
			 const struct pms_row *row);
/* For a call whose probe does not measure: the marks with which to measure it after all, or 0. */
unsigned pms_sampling_marks(struct pms_thread *thread, const struct pms_probe *probe);
/* At the return of a call with such marks, which is no longer open. */
void pms_sampling_add_late(struct pms_thread *thread, const struct pms_credit *credit);
