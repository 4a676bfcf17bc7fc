/* PMSHIM_SAMPLE: which calls are only counted. Context: hot path, guard held. */
#pragma once

#include "thread/thread.h"

#define PMS_SAMPLING_REVIEW 1024 /* calls of a row from one review to the next */

/* With no call open. It changes nothing unless it says yes. */
PMS_INLINE bool pms_sampling_skips(struct pms_thread *thread, const struct pms_hook *hook,
				   const struct pms_regs *regs)
{
	struct pms_sampler *sampler = &thread->sampler;
	uintptr_t frame = pms_regs_frame(regs);

	if (frame < sampler->frame && frame >= thread->stack_low &&
	    pms_arch_seems_open(regs, sampler->frame, sampler->site - PMS_ARCH_THUNK_RETURN,
				sampler->keeps_frame_pointer))
		return true;
	if (pms_likely(sampler->countdown)) {
		sampler->countdown--;
		sampler->frame = frame < thread->bottom->frame ? frame : 0;
		sampler->site = pms_regs_return_address(regs);
		sampler->keeps_frame_pointer = hook->keeps_frame_pointer;
		return true;
	}
	return false;
}

/* Gaps between samples are random, so that they lock onto nothing periodic. */
PMS_INLINE void pms_sampling_draw(struct pms_sampler *sampler)
{
	sampler->random = pms_random_after(sampler->random);
	sampler->countdown = (sampler->random >> 32) * (2ULL * sampler->period - 1) >> 32;
	sampler->frame = 0;
}

/* While paused, under auto: makes the hook count-only if this row shows it too hot and short. */
void pms_sampling_review(struct pms_thread *thread, struct pms_hook *hook,
			 const struct pms_row *row);
