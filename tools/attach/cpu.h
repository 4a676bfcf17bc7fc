/* The registers and signal frames of a stopped thread. Each architecture has a file of its own. */
#pragma once

#include <sys/user.h>

#include "attach/target.h"

#define CPU_ARGUMENTS 6
#define CPU_VECTORS_MAX (16 * PMS_KIB)
#define CPU_FRAME_MAX (CPU_VECTORS_MAX + PMS_KIB)
#define CPU_RED_ZONE 128

typedef struct user_regs_struct cpu_registers;

/* The system call that a thread was blocked in just before it was stopped. */
struct cpu_wait {
	long number; /* -1 if there was none, or the architecture has no need to know */
	uint64_t arguments[CPU_ARGUMENTS], sp;
};

/* All that a call on a thread may change. */
struct cpu_state {
	cpu_registers registers;
	uint64_t signal_mask;
	size_t vector_size;
	_Alignas(64) uint8_t vectors[CPU_VECTORS_MAX];
};

/* The instructions that make a system call, and those that make rt_sigreturn. */
extern const struct pms_bytes cpu_syscall_code, cpu_sigreturn_code;
/* Whether a patch can replace several instructions, so that a thread may be between them. */
extern const bool cpu_patches_several;

uint64_t cpu_pc(const cpu_registers *registers);
void cpu_set_pc(cpu_registers *registers, uint64_t pc);
uint64_t cpu_sp(const cpu_registers *registers);
uint64_t cpu_result(const cpu_registers *registers);
uint64_t cpu_second_argument(const cpu_registers *registers);
/* A register by libunwind's number. False if there is none such. */
bool cpu_register(const cpu_registers *registers, int number, uint64_t *value);
/* Prepares a call of a function, or a system call, that goes on at `link`. */
void cpu_prepare_call(cpu_registers *registers, uint64_t function, uint64_t link, uint64_t sp,
		      const uint64_t arguments[CPU_ARGUMENTS]);
/* At the entry of a system call: makes it another, with the registers as given. */
bool cpu_replace_syscall(int tid, cpu_registers *registers, long number);

/* Call this just before stopping a thread. Its result is the `earlier` of those below. */
struct cpu_wait cpu_note_syscall(int tid);
/* The system call that has failed with EINTR because the thread was stopped, or -1. */
long cpu_failed_syscall(const struct target *target, const cpu_registers *registers,
			struct cpu_wait earlier);
/* Makes the thread repeat that call when it runs on. */
void cpu_restart_syscall(int tid, cpu_registers *registers, struct cpu_wait earlier);
/* The system call that the thread will go back into, or -1. */
long cpu_pending_syscall(const struct target *target, const cpu_registers *registers);

/* Completes a state that has its registers. False if the rest could not be put back. */
bool cpu_save(int tid, struct cpu_state *state);
/* Puts back the vector registers, and then the others. */
bool cpu_restore(const struct target *target, int tid, struct cpu_state *state,
		 struct cpu_wait earlier);
/*
 * Writes a signal frame below `top`, from which rt_sigreturn restores the state. Returns the stack
 * pointer that it needs, or 0. A function that is called with that goes on at target->sigreturn.
 */
uint64_t cpu_write_frame(const struct target *target, int tid, const struct cpu_state *state,
			 uint64_t top);
