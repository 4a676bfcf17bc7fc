/*
 * A slow section is work of no fixed length that may take locks or call libc: a thread's first
 * call, a new row, a new module. It runs with signals blocked, with the thread's readings paused,
 * and with a stand-in for the thread's state, so that hooked calls inside it cannot disturb that
 * state.
 */
#pragma once

#include "thread/state.h"

struct pms_slow_section {
	struct pms_thread *self; /* what pms_self was, and will be again */
	bool has_state;		 /* `self` is this thread's state in this process */
	bool pauses;
	uint64_t signal_mask;
};

/* `pauses` is false if the readings are paused already, or belong to an interrupted probe. */
void pms_slow_section_begin(struct pms_slow_section *section, struct pms_thread *stand_in,
			    bool pauses);
/* For the library's own work outside a probe, whose calls to libc are not the program's. */
void pms_slow_section_begin_muted(struct pms_slow_section *section);
void pms_slow_section_end(const struct pms_slow_section *section);
