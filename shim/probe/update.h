/* Brings a thread up to date with a new epoch: the tool's commands, new events, a new module. */
#pragma once

#include "thread/state.h"

/* Creates the calling thread's state, or updates it. NULL when this call cannot have any. */
struct pms_thread *pms_update_thread(void);
/* In a slow section, with no reading half-taken. Opens, reopens or closes the thread's counters. */
void pms_update_counters(struct pms_thread *thread, bool stopped);
