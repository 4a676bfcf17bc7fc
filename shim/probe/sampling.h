/* PMSHIM_SAMPLE: which calls are only counted. Context: hot path, with the guard held. */
#pragma once

#include "probe/probe.h"
#include "thread/state.h"

#define PMS_SAMPLING_REVIEW 1024 /* calls of a row from one review to the next */

PMS_INLINE bool pms_sampling_is_in_skipped_call(const struct pms_thread *thread, uintptr_t frame)
{
	const struct pms_call_site *skipped = &thread->sampler.skipped;
	struct pms_caller caller = {skipped->frame, &skipped->return_address, UINTPTR_MAX,
				    skipped->keeps_frame_pointer};

	return frame < skipped->frame && frame >= thread->cold->stacks.own_low &&
	       !pms_arch_seek_caller(pms_regs_at(frame), caller).doubt;
}

/*
 * Decides for a call whose probe measures. An outermost call is drawn at random, so that the
 * samples lock onto nothing periodic, and the calls inside it share its lot.
 */
PMS_INLINE bool pms_sampling_measures(struct pms_thread *thread, const struct pms_probe *probe,
				      uintptr_t frame)
{
	struct pms_sampler *sampler = &thread->sampler;

	if (pms_likely(sampler->period <= 1) || pms_calls_any_open(&thread->calls))
		return true;
	if (pms_sampling_is_in_skipped_call(thread, frame))
		return false;
	if (pms_likely(sampler->countdown)) {
		sampler->countdown--;
		sampler->skipped = (struct pms_call_site){
			frame < (uintptr_t)thread->cold->stacks.own_end ? frame : 0,
			pms_regs_return_address(pms_regs_at(frame)), probe->keeps_frame_pointer};
		return false;
	}
	sampler->random = pms_random_after(sampler->random);
	sampler->countdown = (sampler->random >> 32) * (2ULL * sampler->period - 1) >> 32;
	sampler->skipped.frame = 0;
	return true;
}

/* Under auto, before the call is counted. */
PMS_INLINE bool pms_sampling_review_is_due(const struct pms_row *row)
{
	return (row->calls + 1) % PMS_SAMPLING_REVIEW == 0;
}

/* While paused: stops measuring the probe's calls if this row shows them too short and frequent. */
void pms_sampling_review(struct pms_thread *thread, struct pms_probe *probe,
			 const struct pms_row *row);
