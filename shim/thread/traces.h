/* Keeps the slowest calls of the thread's log as traces in the segment. */
#pragma once

#include "thread/state.h"

/* Context: slow section. Sets the length from which the thread looks at a call. */
void pms_traces_set_threshold(struct pms_thread *thread);
/* Context: hot path, while paused. For when pms_log_add() has returned true. */
void pms_traces_follow_up(struct pms_thread *thread);
