/* Keeps a thread's counters in step with the choice of events, and with whose turn it is. */
#pragma once

#include "thread/thread.h"

/* Gates. */
extern PMS_HIDDEN const uint32_t pms_turns_open, pms_turns_shut;

/* In a detour, with no probe half-way. Opens, reopens or closes the counters, as needed. */
void pms_turns_review(struct pms_thread *thread, bool stopped);
/* Context: hot path, paused, when the gate is shut. Moves to a group that is on the PMU. */
void pms_turns_take(struct pms_thread *thread);
