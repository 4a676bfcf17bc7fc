/*
 * Makes a thread of the process run functions and system calls. Each of them ends in rt_sigreturn,
 * on a frame that holds the thread's own state, so the thread restores itself if the tool dies. A
 * living tool takes it back just before that, and restores it with ptrace: rt_sigreturn would make
 * the kernel forget how much was left of a sleep.
 *
 * Context: the work of tracer_run().
 */
#pragma once

#include "attach/tracee.h"

struct borrowed {
	struct target *target;
	struct tracee tracee;
	struct cpu_state state;
	uint64_t own_frame, call_frame; /* on the thread's stack, and on ours */
	uint64_t area, area_size;	/* our stack, and then `data` */
	uint64_t data;
	bool is_lost; /* it has gone, or is left to restore itself */
	/* The last error of a system call that a function made, to explain its failure. */
	int last_error;
};

/* Finds target->sigreturn. False if the process has no such code. */
bool borrow_prepare(struct target *target);
/*
 * Borrows a thread that holds no lock of the allocator, the loader or the library, an idle one if
 * possible. It maps `size` bytes at borrowed->data. Unless this fails, call borrow_end().
 */
enum outcome borrow_begin(struct borrowed *borrowed, struct target *target, size_t size);
/* Returns OUTCOME_DONE, or what the loss of the thread amounts to. */
enum outcome borrow_end(struct borrowed *borrowed);

/* Returns the result, or -errno. It must be a call that does not wait. */
long borrow_syscall(struct borrowed *borrowed, long number,
		    const uint64_t arguments[CPU_ARGUMENTS]);
/* The result is lost. */
void borrow_call(struct borrowed *borrowed, uint64_t function, uint64_t first, uint64_t second);
/* Quicker, for a function that ends by waiting while the 32 bits at `is_waiting` are set. */
void borrow_call_until(struct borrowed *borrowed, uint64_t function, uint64_t argument,
		       uint64_t is_waiting);
