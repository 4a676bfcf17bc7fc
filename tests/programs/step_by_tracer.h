/* step.h for arm64, where a program cannot step itself: a child does it, by ptrace. */
#pragma once

#include <elf.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

void start_stepping(void), stop_stepping(void);
FUNCTION(start_stepping, "brk #1; ret");
FUNCTION(stop_stepping, "brk #2; ret");

static pid_t tracee;
static struct user_regs_struct regs;

static void transfer_regs(enum __ptrace_request request)
{
	ptrace(request, tracee, NT_PRSTATUS, &(struct iovec){&regs, sizeof(regs)});
}

/* Returns the signal of the next stop. */
static int resume(enum __ptrace_request request, long signal)
{
	int status;

	ptrace(request, tracee, 0, signal);
	if (waitpid(tracee, &status, __WALL) < 0 || !WIFSTOPPED(status))
		_exit(0);
	transfer_regs(PTRACE_GETREGSET);
	return WSTOPSIG(status);
}

static void skip_instruction(void)
{
	regs.pc += 4;
	transfer_regs(PTRACE_SETREGSET);
}

/* A step would make it fail every time. */
static void emulate_exclusive_store(uint32_t word)
{
	uintptr_t address = regs.regs[word >> 5 & 31];
	uint64_t value = (word & 31) == 31 ? 0 : regs.regs[word & 31];
	long memory = ptrace(PTRACE_PEEKDATA, tracee, address, 0);

	memcpy(&memory, &value, 1U << (word >> 30));
	ptrace(PTRACE_POKEDATA, tracee, address, memory);
	regs.regs[word >> 16 & 31] = 0;
	skip_instruction();
}

/* Runs one instruction, or one exclusive sequence. Returns 0 at stop_stepping(). */
static int step(void)
{
	int signal = SIGTRAP;

	for (int left = 1; left && signal == SIGTRAP; left--) {
		uint32_t word = ptrace(PTRACE_PEEKTEXT, tracee, regs.pc, 0);

		if (regs.pc == (uintptr_t)stop_stepping) {
			skip_instruction();
			return 0;
		}
		if ((word & 0x3fe00000) == 0x08000000) {
			emulate_exclusive_store(word);
			left = 2;
			continue;
		}
		if ((word & 0x3fe00000) == 0x08400000)
			left = 6;
		signal = resume(PTRACE_SINGLESTEP, 0);
	}
	return signal;
}

/* A handler runs freely. Stepping goes on when it returns, which it need not do. */
static void trace(void)
{
	int signal = 0, returning = 0;

	for (;;) {
		signal = resume(PTRACE_SYSCALL, signal);
		if (signal == SIGTRAP && regs.pc == (uintptr_t)start_stepping) {
			skip_instruction();
			signal = step();
		} else if (signal == (SIGTRAP | 0x80)) {
			int returned = returning;

			returning = !returned && regs.regs[8] == SYS_rt_sigreturn;
			signal = returned ? step() : 0;
		}
	}
}

__attribute__((constructor)) static void start_tracer(void)
{
	int ready[2];
	char byte;

	tracee = getpid();
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	if (pipe(ready) < 0)
		_exit(1);
	if (fork() == 0) {
		if (ptrace(PTRACE_SEIZE, tracee, 0, PTRACE_O_TRACESYSGOOD) < 0)
			_exit(1);
		close(ready[1]);
		trace();
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1) < 0)
		_exit(1);
}
