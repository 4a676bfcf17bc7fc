#include "attach/borrow.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "attach/choose.h"
#include "attach/regset.h"
#include "rt/sys.h"
#include "segment/remote.h"
#include "tool.h"

#define CALL_SECONDS 30
#define LOOK_US 30
#define CODE_MAX (8 * PMS_MIB)
#define FAULTS                                                                                     \
	(PMS_SIGNAL_BIT(SIGSEGV) | PMS_SIGNAL_BIT(SIGBUS) | PMS_SIGNAL_BIT(SIGILL) |               \
	 PMS_SIGNAL_BIT(SIGFPE) | PMS_SIGNAL_BIT(SIGTRAP) | PMS_SIGNAL_BIT(SIGSYS))

static uint64_t find_sigreturn(const struct target *target, const struct proc_mapping *mapping)
{
	size_t size = PMS_MIN(mapping->high - mapping->low, CODE_MAX);
	uint8_t *code = checked(malloc(size));
	const uint8_t *found =
		target_read(target, mapping->low, code, size)
			? memmem(code, size, cpu_sigreturn_code.data, cpu_sigreturn_code.size)
			: NULL;
	uint64_t address = found ? mapping->low + (found - code) : 0;

	free(code);
	return address;
}

/* It is what every signal handler returns to: in the vDSO on arm64, and in libc on x86-64. */
bool borrow_prepare(struct target *target)
{
	for (int in_libc = 0; in_libc < 2; in_libc++) {
		for (size_t i = 0; i < target->maps.count && !target->sigreturn; i++) {
			const struct proc_mapping *mapping = &target->maps.items[i];

			if (mapping->is_code &&
			    (in_libc ? target_module_at(target, mapping->low) == target->libc
				     : strcmp(mapping->path, "[vdso]") == 0))
				target->sigreturn = find_sigreturn(target, mapping);
		}
	}
	return target->sigreturn;
}

static bool set_mask(const struct borrowed *borrowed, uint64_t mask)
{
	return ptrace(PTRACE_SETSIGMASK, borrowed->tracee.tid, sizeof(mask), &mask) == 0;
}

/* The signals are blocked second, because only the frame can unblock them if the tool dies. */
static bool begin_call(struct borrowed *borrowed, uint64_t function, uint64_t frame,
		       const uint64_t arguments[CPU_ARGUMENTS])
{
	cpu_registers registers = borrowed->state.registers;

	cpu_prepare_call(&registers, function, borrowed->target->sigreturn, frame, arguments);
	return !borrowed->is_lost &&
	       regset_put(borrowed->tracee.tid, NT_PRSTATUS, &registers, sizeof(registers)) &&
	       set_mask(borrowed, ~FAULTS);
}

/* The headers of glibc 2.28 lack PTRACE_GET_SYSCALL_INFO, so its layout is spelled out. */
static bool is_at_sigreturn(struct borrowed *borrowed, uint64_t frame)
{
	enum { GET_SYSCALL_INFO = 0x420e, ON_ENTRY = 1, ON_EXIT = 2 };
	struct {
		uint8_t stop;
		uint64_t instruction_pointer, stack_pointer, number_or_result;
		uint8_t is_error;
	} info = {0};

	ptrace((enum __ptrace_request)GET_SYSCALL_INFO, borrowed->tracee.tid, sizeof(info), &info);
	if (info.stop == ON_EXIT && info.is_error)
		borrowed->last_error = (int)-info.number_or_result;
	return info.stop == ON_ENTRY && info.number_or_result == SYS_rt_sigreturn &&
	       info.stack_pointer == frame;
}

/*
 * Runs the thread up to its rt_sigreturn, and makes another system call in place of that one, which
 * returns to the same rt_sigreturn. The thread is stopped there.
 */
static bool finish_with(struct borrowed *borrowed, uint64_t frame, long number)
{
	uint64_t deadline = tracer_now() + CALL_SECONDS * PMS_NS_PER_SECOND;
	struct tracee *tracee = &borrowed->tracee;
	enum stop stop;

	do {
		tracee_resume(tracee, PTRACE_SYSCALL);
		stop = tracee_wait(borrowed->target, tracee, PTRACE_SYSCALL, deadline);
		if (!tracee->is_stopped)
			return false;
	} while (stop != STOP_AT_SYSCALL || !is_at_sigreturn(borrowed, frame));
	cpu_set_pc(&tracee->registers, borrowed->target->sigreturn);
	return cpu_replace_syscall(tracee->tid, &tracee->registers, number) &&
	       ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0) == 0 &&
	       tracee_resume(tracee, PTRACE_CONT) &&
	       tracee_wait(borrowed->target, tracee, PTRACE_INTERRUPT, deadline) ==
		       STOP_INTERRUPTED;
}

long borrow_syscall(struct borrowed *borrowed, long number, const uint64_t arguments[CPU_ARGUMENTS])
{
	borrowed->is_lost = !begin_call(borrowed, borrowed->target->sigreturn, borrowed->own_frame,
					arguments) ||
			    !finish_with(borrowed, borrowed->own_frame, number);
	return borrowed->is_lost ? -ESRCH : (long)cpu_result(&borrowed->tracee.registers);
}

void borrow_call(struct borrowed *borrowed, uint64_t function, uint64_t first, uint64_t second)
{
	borrowed->is_lost = !begin_call(borrowed, function, borrowed->call_frame,
					(uint64_t[CPU_ARGUMENTS]){first, second}) ||
			    !finish_with(borrowed, borrowed->call_frame, SYS_getpid);
}

static bool is_set(const struct borrowed *borrowed, uint64_t address)
{
	uint32_t flag = 0;

	return target_read(borrowed->target, address, &flag, sizeof(flag)) && flag;
}

static bool run_until(struct borrowed *borrowed, uint64_t is_waiting)
{
	uint64_t deadline = tracer_now() + CALL_SECONDS * PMS_NS_PER_SECOND;
	struct tracee *tracee = &borrowed->tracee;

	while (tracer_now() < deadline) {
		bool interrupts;

		if (tracee->is_stopped)
			tracee_resume(tracee, PTRACE_CONT);
		usleep(LOOK_US);
		interrupts = is_set(borrowed, is_waiting) &&
			     ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0) == 0;
		if (tracee_wait(borrowed->target, tracee,
				interrupts ? PTRACE_INTERRUPT : PTRACE_CONT,
				interrupts ? deadline : 0) == STOP_GONE)
			return false;
		if (tracee->is_stopped && is_set(borrowed, is_waiting))
			return true;
	}
	return false;
}

void borrow_call_until(struct borrowed *borrowed, uint64_t function, uint64_t argument,
		       uint64_t is_waiting)
{
	borrowed->is_lost = !begin_call(borrowed, function, borrowed->call_frame,
					(uint64_t[CPU_ARGUMENTS]){argument}) ||
			    !run_until(borrowed, is_waiting);
}

/* Of the thread's own stack, which may be small, only as much is used as a signal would use. */
enum outcome borrow_begin(struct borrowed *borrowed, struct target *target, size_t size)
{
	struct cpu_state *state = &borrowed->state;
	enum outcome outcome = choose_thread(target, &borrowed->tracee, state);
	int tid = borrowed->tracee.tid;
	long area;

	if (outcome != OUTCOME_DONE)
		return outcome;
	borrowed->target = target;
	borrowed->is_lost = false;
	borrowed->area = 0;
	borrowed->own_frame =
		cpu_write_frame(target, tid, state, cpu_sp(&state->registers) - CPU_RED_ZONE);
	if (!borrowed->own_frame) {
		tracee_release(&borrowed->tracee);
		return target_postpone(target, "the stack of thread %d is full; try again later",
				       tid);
	}
	borrowed->area_size = PMS_REMOTE_STACK + size;
	area = borrow_syscall(borrowed, SYS_mmap,
			      (uint64_t[]){0, borrowed->area_size, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0});
	if (area > 0) {
		borrowed->area = area;
		borrowed->data = area + PMS_REMOTE_STACK;
		borrowed->call_frame = cpu_write_frame(target, tid, state, borrowed->data);
		if (borrowed->call_frame)
			return OUTCOME_DONE;
	}
	outcome = borrow_end(borrowed);
	if (outcome != OUTCOME_DONE)
		return outcome;
	return target_refuse(target, "it is out of memory or address space; raise its 'ulimit -v'");
}

enum outcome borrow_end(struct borrowed *borrowed)
{
	struct target *target = borrowed->target;
	struct tracee *tracee = &borrowed->tracee;
	bool is_restored;

	if (borrowed->area)
		borrow_syscall(borrowed, SYS_munmap,
			       (uint64_t[CPU_ARGUMENTS]){borrowed->area, borrowed->area_size});
	is_restored = !borrowed->is_lost && set_mask(borrowed, borrowed->state.signal_mask) &&
		      cpu_restore(target, tracee->tid, &borrowed->state, tracee->earlier);
	tracee_release(tracee);
	if (is_restored)
		return OUTCOME_DONE;
	if (tracee_wait(target, tracee, PTRACE_CONT, 0) != STOP_NOT_YET)
		return target_postpone(target, "its threads kept exiting; try again later");
	return target_refuse(
		target,
		"thread %d has not finished a call for pmshim in %d s, as when a stopped thread holds a lock; it goes on by itself once it can",
		tracee->tid, CALL_SECONDS);
}
