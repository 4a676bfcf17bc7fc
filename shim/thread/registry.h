/*
 * The threads that have state. One is retired only once the kernel says that it is gone, because
 * hooked calls come from the very last instructions of a thread. All of this needs signals blocked.
 */
#pragma once

#include "thread/state.h"

/* Gives the calling thread's state a record in the arena. False without memory. */
bool pms_registry_add(struct pms_thread *thread);
void pms_registry_mark_exiting(struct pms_thread *thread);
/* Retires threads that have gone. Each new thread calls it, so churn leaves no growth. */
void pms_registry_reap(void);

/* For a report: brings names and states up to date. */
void pms_registry_review(void);
/* After pms_process.stopped is set: waits briefly for other threads to finish their probes. */
void pms_registry_await_probes(const struct pms_thread *self);
