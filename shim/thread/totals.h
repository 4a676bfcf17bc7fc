/* All that a thread has spent, in hooked calls or not. It is kept in a row of its own. */
#pragma once

#include "thread/state.h"

/* Signals blocked. The totals begin anew whenever the thread's counters are opened. */
void pms_totals_begin(struct pms_thread *thread);
/* Signals blocked. Call it before closing the counters, which another thread may be reading. */
void pms_totals_end(struct pms_thread *thread);
/*
 * Signals blocked. Brings the row up to date. `own` says that the caller is that thread. Returns
 * false if that thread is writing the row, or has counters on the PMU, which only it can read.
 */
bool pms_totals_publish(struct pms_thread *thread, bool own);
/* In the thread itself, once the last report has been started. */
void pms_totals_conclude(struct pms_thread *thread);
