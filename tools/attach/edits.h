/* Changes the process's code while every thread is stopped. Context: the work of tracer_run(). */
#pragma once

#include "attach/target.h"
#include "segment/remote.h"

struct edits {
	struct pms_remote_edit *items; /* sorted by address; allocated */
	size_t count;
	/* They are valid while the word at `serial_at` holds `serial`. */
	uint64_t serial_at, serial;
	uint64_t stop_limit_ns; /* how long threads wait for others to stop; it grows with each try
				 */

	uint64_t made_ns; /* when they were made, since 1970; 0 if they were found outdated */
	uint64_t held_ns; /* for how long the threads were stopped */
};

/* Copies those that a call has listed. False if they make no sense. */
bool edits_read(struct edits *edits, const struct target *target,
		const struct pms_remote_call *call);
enum outcome edits_make(struct edits *edits, struct target *target);
