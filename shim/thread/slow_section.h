/*
 * Work off the fixed path: a first call, a new row, a new module. It runs with signals blocked and
 * a stand-in for the thread, which is paused meanwhile.
 */
#pragma once

#include "thread/thread.h"

struct pms_slow_section {
	struct pms_thread *self; /* what pms_self was, and will be again */
	bool valid;		 /* `self` is this thread's state in this process */
	bool pauses;
	uint64_t mask;
};

/* `owns_calls` is false if the thread is paused already, or under an interrupted probe. */
void pms_slow_section_begin(struct pms_slow_section *section, struct pms_thread *stand_in,
			    bool owns_calls);
/* For the library's own work outside a probe, whose calls to libc are not the program's. */
void pms_slow_section_begin_muted(struct pms_slow_section *section);
void pms_slow_section_end(const struct pms_slow_section *section);
