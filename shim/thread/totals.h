/* The totals of a whole thread, kept in a row of its own. */
#pragma once

#include "thread/thread.h"

/* Signals blocked. They begin anew whenever the thread's counters are opened. */
void pms_totals_begin(struct pms_thread *thread);
/* Brings the row up to date. Returns false if some of it only the thread itself can tell now. */
bool pms_totals_publish(struct pms_thread *thread, bool own);
/* In the thread itself, once the last report has been started. */
void pms_totals_conclude(struct pms_thread *thread);
