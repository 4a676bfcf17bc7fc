/*
 * thread/ holds what the library keeps for each thread that makes a hooked call: its state
 * (state.h), its readings (readings.h), its stacks (stacks.h) and its totals (totals.h). This file
 * starts and ends that state, and the registry (registry.h) lists it for the report.
 */
#pragma once

#include "thread/state.h"

/* Context: setup, on the main thread. False without memory. */
bool pms_threads_init(void);
/* In a slow section. Makes the calling thread's state, with no counters yet. NULL on failure. */
struct pms_thread *pms_thread_create(void);
/*
 * In a slow section. Runs work(data) with the vector registers saved, on a stack that all threads
 * share, and with the arena lock, which guards that stack.
 */
void pms_thread_call_on_work_stack(void (*work)(void *), void *data);
/* For a thread that is about to share its thread-local storage with another: it now only counts. */
void pms_thread_abandon(void);
