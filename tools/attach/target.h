/*
 * attach changes the hooks of a running process from outside, with ptrace. docs/design.md has the
 * method.
 *
 *   orders.h     what the rest of the tool calls
 *   refusals.h   what is checked before anything is changed; seccomp.h reads the filters
 *   load.h       loads the library into a process that lacks it
 *   edits.h      changes code while every thread is stopped
 *   borrow.h     makes one thread run a function, and restores it
 *   frames.h     finds where a stopped thread is, and where it will return to
 *   tracee.h     stops and releases threads; cpu.h has their registers
 *
 * This header reads the process's memory, mappings and modules. The process may be hostile, so no
 * address or size from it is used in the tool without a check.
 */
#pragma once

#include "elf/dynamic.h"
#include "live/proc.h"

/* How a step ended. FAILED has been explained to the user, and ENDED has not. */
enum outcome { OUTCOME_DONE, OUTCOME_AGAIN, OUTCOME_FAILED, OUTCOME_ENDED };

struct target_module {
	const struct proc_mapping *mapping; /* its first */
	uint64_t base, low, high;
	uint64_t unwind_table; /* the address of .eh_frame_hdr, or 0 */
	/* A partial copy of it, laid out as a file. `dynamic` is read on first use. */
	struct pms_image image;
	struct pms_dynamic dynamic;
	bool is_copied;
};

struct target {
	int pid;
	int task;   /* a thread that has not exited, to name the process in /proc */
	int memory; /* it is bound to the program, and reads nothing after an exec */
	struct proc_maps maps;
	struct target_module *modules;
	size_t module_count;
	const struct target_module *program, *loader, *libc, *library; /* each may be NULL */

	uint64_t sigreturn;	/* code of its own that makes the rt_sigreturn system call */
	uint64_t thunks, sites; /* as in shim/unwind/sites.h, or 0 */
	char obstacle[256];	/* why the last step ended in OUTCOME_AGAIN */
};

/* Opens the memory of target->pid, which needs the right to trace it. Returns 0 or an errno. */
int target_open(struct target *target);
/* Takes the lock that lets only one tool at a time measure the process, until target_close(). It
 * is on the open memory, so only those who may trace the process can hold it. */
bool target_claim(const struct target *target);
/* Reads the mappings and modules afresh. */
void target_survey(struct target *target);
void target_close(struct target *target);
/* False once the process has exited, or has begun to run another program. */
bool target_is_unchanged(const struct target *target);

bool target_read(const struct target *target, uint64_t address, void *bytes, size_t size);
bool target_write(const struct target *target, uint64_t address, const void *bytes, size_t size);
/* Whether a path leads the process to the same file as it does the tool. */
bool target_sees_file(const struct target *target, const char *path);
const struct proc_mapping *target_mapping_at(const struct target *target, uint64_t address);
const struct target_module *target_module_at(const struct target *target, uint64_t address);
/* The address of a symbol that the module exports, or 0. `module` and `size` may be NULL. */
uint64_t target_symbol(const struct target *target, const struct target_module *module,
		       const char *name, uint64_t *size);

/* Prints "pid N: " and the message, and returns OUTCOME_FAILED. */
PMS_PRINTF(2) enum outcome target_refuse(const struct target *target, const char *format, ...);
/* Keeps the cause and the next step, in case no later try succeeds. Returns OUTCOME_AGAIN. */
PMS_PRINTF(2) enum outcome target_postpone(struct target *target, const char *format, ...);
