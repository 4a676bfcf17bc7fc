/* Finds where a stopped thread is, and where it will return to. Thunks are seen through. */
#pragma once

#include "attach/cpu.h"

#define FRAMES_MAX 256

struct frame {
	uint64_t pc, sp;
	bool is_interrupted; /* a signal handler will return to it */
};

struct frames {
	struct frame items[FRAMES_MAX]; /* the innermost first; there is at least one */
	size_t count;
	bool is_complete; /* the unwind tables led all the way to the thread's start */
};

/* Unwinds the stack with libunwind. */
void frames_unwind(const struct target *target, const cpu_registers *registers,
		   struct frames *frames);

struct scan {
	bool found;	  /* a register, or a word of the stack, matches */
	bool may_be_more; /* the thread may have frames that were not looked at */
};

/* Far quicker than unwinding, but it takes any stale word for a return address. */
struct scan frames_scan(const struct target *target, const cpu_registers *registers,
			bool (*matches)(uint64_t address, void *data), void *data);
