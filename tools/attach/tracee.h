/*
 * Stops and releases the threads of a process. If the tool is killed, the kernel releases them and
 * delivers any signal that they had stopped for.
 */
#pragma once

#include "attach/cpu.h"

struct tracee {
	int tid;
	struct cpu_wait earlier;
	bool is_stopped;
	cpu_registers registers; /* as they were at its last stop */
};

enum stop { STOP_INTERRUPTED, STOP_AT_SYSCALL, STOP_NOT_YET, STOP_GONE };

/*
 * Runs work(data) on a thread of its own, in which the functions below may be called. When that
 * thread ends, the kernel lets go of whatever it still traces.
 */
enum outcome tracer_run(enum outcome (*work)(void *), void *data);
/* Nanoseconds, on the clock that deadlines use. */
uint64_t tracer_now(void);

/* Begins to trace the thread, and asks it to stop. OUTCOME_ENDED if the thread has gone. */
enum outcome tracee_seize(struct target *target, struct tracee *tracee, int tid);
/* Waits for that stop, and sees to it that a system call that it has broken off is restarted. */
enum stop tracee_await(const struct target *target, struct tracee *tracee, uint64_t deadline);
/* Both of those. Unless the thread has stopped, the result is OUTCOME_AGAIN or OUTCOME_FAILED. */
enum outcome tracee_stop(struct target *target, struct tracee *tracee, int tid);
void tracee_release(struct tracee *tracee);

/* Lets a stopped thread run, with PTRACE_CONT or PTRACE_SYSCALL. */
bool tracee_resume(struct tracee *tracee, int request);
/*
 * Waits for the next stop, or with a deadline of 0 only looks. Signals are passed on, after which
 * the thread is resumed with `request`; PTRACE_INTERRUPT says that it was asked to stop.
 */
enum stop tracee_wait(const struct target *target, struct tracee *tracee, int request,
		      uint64_t deadline);
/* Whether the system call waits for something outside the process's own locks. */
bool tracee_syscall_waits(long number);
