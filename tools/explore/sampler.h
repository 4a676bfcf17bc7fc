/*
 * Samples threads, and all that they start, with perf_event_open. The event is cpu-clock, in user
 * space: it needs no PMU, and leaves the counters to the probes. A thread of the sampler's own
 * empties the kernel's ring buffers into a bounded queue, so that no sample is lost while the
 * caller reads a large symbol table.
 */
#pragma once

#include "explore/records.h"

struct sampler;

/* On failure, returns NULL, and sets *problem to the cause and the next step. */
struct sampler *sampler_open(uint64_t period_ns, bool copies_stacks, const char **problem);
/* Samples the thread from now on; or with `from_exec`, its children once they call exec. Returns
 * NULL, or the cause and the next step. A thread that has ended is no failure. */
const char *sampler_add(struct sampler *sampler, int tid, bool from_exec);
/* Starts the sampler's thread, with the caller's signal mask. Without it, sampler_take() reads the
 * buffers itself, and must be called often. */
void sampler_start(struct sampler *sampler);
/* The records so far, as a list in the order of their times. The caller frees each. */
struct perf_record *sampler_take(struct sampler *sampler);
/* After this, sampler_take() gives the last records. */
void sampler_stop(struct sampler *sampler);

/* These two are valid after sampler_stop(). The CPU time includes that in the kernel. */
uint64_t sampler_cpu_ns(const struct sampler *sampler);
uint64_t sampler_lost(const struct sampler *sampler);
void sampler_close(struct sampler *sampler);
