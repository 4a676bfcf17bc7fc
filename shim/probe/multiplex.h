/* Keeps a thread's counters in step with the choice of events, and with whose turn it is. */
#pragma once

#include "thread/thread.h"

/* Gates. */
extern PMS_HIDDEN const uint32_t pms_multiplex_open, pms_multiplex_shut;

/* In a slow section, with no probe half-way. Opens, reopens or closes the counters, as needed. */
void pms_multiplex_review(struct pms_thread *thread, bool stopped);
/* Context: hot path, paused, when the gate is shut. Moves to a group that is on the PMU. */
void pms_multiplex_take(struct pms_thread *thread);
