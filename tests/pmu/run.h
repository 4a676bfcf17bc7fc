/*
 * Lets a thread run several instructions for one stop, where a single step runs one. A run is the
 * instructions that are certain to come next, and it ends at a hardware breakpoint.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

#define RUN_MAX 128

struct run {
	unsigned length; /* 0 for a single step */
	uintptr_t addresses[RUN_MAX];
	bool is_branch[RUN_MAX]; /* the first is set for a single step too */
	uintptr_t breakpoint;	 /* 0 while none is set */
	bool lacks_breakpoints;
};

enum run_start { RUN_AT_OTHER, RUN_AT_RDPMC, RUN_AT_SYSCALL };

/* Plans at most `most` instructions of the stopped thread, and says what the first one is. */
enum run_start run_plan(struct run *run, pid_t tid, const struct user_regs_struct *regs,
			uint64_t most);
/* How many instructions of the run have been done, now that the thread has stopped at `rip`. */
unsigned run_progress(const struct run *run, uintptr_t rip);
void run_clear_breakpoint(struct run *run, pid_t tid);
