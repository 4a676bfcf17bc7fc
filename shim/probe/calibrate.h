/* Finds what each path of a probe costs, by sending empty functions through the real trampolines.
 */
#pragma once

#include "thread/thread.h"

/* Context: setup, before any site has a thunk. */
void pms_calibrate_init(void);
/*
 * In a slow section. Returns the costs for the thread's active lane, or NULL if its group has left
 * the PMU meanwhile. That of time never fails.
 */
const struct pms_costs *pms_calibrate(struct pms_thread *thread);
