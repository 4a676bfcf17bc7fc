/*
 * Finds what each path of a probe costs, by sending empty functions through the real trampolines.
 */
#pragma once

#include "thread/state.h"

enum pms_calibration_result {
	PMS_CALIBRATION_DONE,	   /* the setup has the lane's costs */
	PMS_CALIBRATION_CUT_SHORT, /* the group left the PMU, or some trials were finished */
	PMS_CALIBRATION_STALLED,   /* no trial was finished for another reason */
	PMS_CALIBRATION_FAILING,   /* none was, in many attempts */
};

/* Context: setup, before any call site has a thunk. */
void pms_calibrate_init(void);
/*
 * In a slow section. Works on the costs of the thread's active lane, with the thread's reader, for
 * as long as its group stays on the PMU. The next call for that lane goes on from there.
 */
enum pms_calibration_result pms_calibrate(struct pms_thread *thread);
