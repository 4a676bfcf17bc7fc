/*
 * Before it stops a thread, Linux on arm64 forgets that the thread was in a system call. If the
 * call is to be restarted, the pc is already back at the svc. If it has failed, its first argument
 * is gone from the registers.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

#include "attach/cpu.h"
#include "attach/proc.h"
#include "attach/regset.h"

#define NUMBER 8 /* the register that holds a system call's number */
#define LINK 30
#define DWARF_SP 31
#define DWARF_PC 32
#define BRANCH_TYPE 0xc00
#define HAS_SVE_STATE 1
/* NT_ARM_SSVE and NT_ARM_ZA, which older headers lack. */
#define SET_OF_STREAMING 0x40b
#define SET_OF_MATRIX 0x40c

/* The start of the register sets of SVE and SME. */
struct scalable_header {
	uint32_t size, max_size;
	uint16_t length, max_length, flags, reserved;
};

struct signal_frame {
	siginfo_t info;
	ucontext_t context;
};

const struct pms_bytes cpu_syscall_code = {(const uint8_t *)"\x01\0\0\xd4", 4};
const struct pms_bytes cpu_sigreturn_code = {(const uint8_t *)"\x68\x11\x80\xd2\x01\0\0\xd4", 8};
const bool cpu_patches_several = false;

uint64_t cpu_pc(const cpu_registers *registers)
{
	return registers->pc;
}

void cpu_set_pc(cpu_registers *registers, uint64_t pc)
{
	registers->pc = pc;
}

uint64_t cpu_sp(const cpu_registers *registers)
{
	return registers->sp;
}

uint64_t cpu_result(const cpu_registers *registers)
{
	return registers->regs[0];
}

uint64_t cpu_second_argument(const cpu_registers *registers)
{
	return registers->regs[1];
}

bool cpu_register(const cpu_registers *registers, int number, uint64_t *value)
{
	if (number < 0 || number > DWARF_PC)
		return false;
	*value = number == DWARF_PC   ? registers->pc
		 : number == DWARF_SP ? registers->sp
				      : registers->regs[number];
	return true;
}

void cpu_prepare_call(cpu_registers *registers, uint64_t function, uint64_t link, uint64_t sp,
		      const uint64_t arguments[CPU_ARGUMENTS])
{
	memcpy(registers->regs, arguments, CPU_ARGUMENTS * sizeof(*arguments));
	registers->regs[LINK] = link;
	registers->pc = function;
	registers->sp = sp;
	registers->pstate &= ~BRANCH_TYPE;
}

static bool set_syscall(int tid, int number)
{
	return regset_put(tid, NT_ARM_SYSTEM_CALL, &number, sizeof(number));
}

bool cpu_replace_syscall(int tid, cpu_registers *registers, long number)
{
	return regset_put(tid, NT_PRSTATUS, registers, sizeof(*registers)) &&
	       set_syscall(tid, (int)number);
}

/* Returns the system call that a thread is blocked in, or -1. */
static long read_syscall(int tid, uint64_t *first_argument)
{
	FILE *file = proc_open(tid, "syscall");
	char line[256], *end = line;
	long number = -1;

	if (file && fgets(line, sizeof(line), file))
		number = strtol(line, &end, 10);
	if (file)
		fclose(file);
	if (end == line)
		return -1;
	*first_argument = strtoull(end, NULL, 16);
	return number;
}

long cpu_note_syscall(int tid)
{
	return read_syscall(tid, &(uint64_t){0});
}

static bool is_svc(const struct target *target, uint64_t address)
{
	uint32_t word;

	return target_read(target, address, &word, sizeof(word)) &&
	       memcmp(&word, cpu_syscall_code.data, sizeof(word)) == 0;
}

/* A handler's frame stays below the stack pointer after it has returned. */
static bool has_returned_from_handler(const struct target *target, const cpu_registers *registers)
{
	uint64_t frame = pms_round_down(registers->sp - 16, 16) - sizeof(struct signal_frame), pc;

	return target_read(target, frame + offsetof(struct signal_frame, context.uc_mcontext.pc),
			   &pc, sizeof(pc)) &&
	       pc == registers->pc;
}

long cpu_failed_syscall(const struct target *target, const cpu_registers *registers, long earlier)
{
	long number = (long)registers->regs[NUMBER];

	if ((long)registers->regs[0] != -EINTR || !is_svc(target, registers->pc - 4))
		return -1;
	return number == earlier || !has_returned_from_handler(target, registers) ? number : -1;
}

/* The kernel still has the first argument, and shows it if it believes that a call is under way. */
void cpu_restart_syscall(int tid, cpu_registers *registers)
{
	uint64_t first = 0, mask;
	bool is_known =
		set_syscall(tid, (int)registers->regs[NUMBER]) && read_syscall(tid, &first) >= 0;

	if (!set_syscall(tid, -1) || !is_known)
		return;
	/* This ends the mask of a call such as epoll_pwait, so that a signal waits for its repeat.
	 */
	if (ptrace(PTRACE_GETSIGMASK, tid, sizeof(mask), &mask) == 0)
		ptrace(PTRACE_SETSIGMASK, tid, sizeof(mask), &mask);
	registers->regs[0] = first;
	registers->pc -= 4;
	regset_put(tid, NT_PRSTATUS, registers, sizeof(*registers));
}

long cpu_pending_syscall(const struct target *target, const cpu_registers *registers)
{
	return is_svc(target, registers->pc) ? (long)registers->regs[NUMBER] : -1;
}

static bool uses_sme(int tid)
{
	struct scalable_header header;

	if (regset_get(tid, SET_OF_MATRIX, &header, sizeof(header)) && header.size > sizeof(header))
		return true;
	return regset_get(tid, SET_OF_STREAMING, &header, sizeof(header)) &&
	       header.flags & HAS_SVE_STATE && header.size > sizeof(header);
}

/* The header of the SVE registers, if the state has them. */
static const struct scalable_header *sve_of(const struct cpu_state *state)
{
	return state->vector_size == sizeof(struct user_fpsimd_struct)
		       ? NULL
		       : (const struct scalable_header *)state->vectors;
}

static size_t sve_record_size(const struct scalable_header *sve)
{
	return pms_round_up(SVE_SIG_CONTEXT_SIZE(sve->length / 16), 16);
}

bool cpu_save(int tid, struct cpu_state *state)
{
	const struct scalable_header *sve = (const struct scalable_header *)state->vectors;

	if (uses_sme(tid))
		return false;
	if (regset_get(tid, NT_ARM_SVE, state->vectors, sizeof(state->vectors)) &&
	    sve->flags & HAS_SVE_STATE) {
		state->vector_size = sve->size;
		return sizeof(struct fpsimd_context) + sve_record_size(sve) + 16 <=
		       sizeof(((mcontext_t *)0)->__reserved);
	}
	state->vector_size =
		regset_get(tid, NT_PRFPREG, state->vectors, sizeof(struct user_fpsimd_struct));
	return state->vector_size == sizeof(struct user_fpsimd_struct);
}

bool cpu_restore(const struct target *target, int tid, struct cpu_state *state, long earlier)
{
	cpu_registers registers = state->registers;
	long number = cpu_pending_syscall(target, &registers);

	/* Go on with the rest of a sleep, as the kernel would have, and not with all of it. */
	if (number == earlier &&
	    (number == SYS_nanosleep ||
	     (number == SYS_clock_nanosleep && !(registers.regs[1] & TIMER_ABSTIME))))
		registers.regs[NUMBER] = SYS_restart_syscall;
	return regset_put(tid, sve_of(state) ? NT_ARM_SVE : NT_PRFPREG, state->vectors,
			  state->vector_size) &&
	       regset_put(tid, NT_PRSTATUS, &registers, sizeof(registers));
}

static bool put_vectors(uint8_t *to, int tid, const struct cpu_state *state)
{
	struct fpsimd_context basic = {.head = {FPSIMD_MAGIC, sizeof(basic)}};
	const struct scalable_header *sve = sve_of(state);
	struct user_fpsimd_struct now;

	/* Both frames are written before the thread has run anything but system calls. */
	if (!regset_get(tid, NT_PRFPREG, &now, sizeof(now)))
		return false;
	basic.fpsr = now.fpsr;
	basic.fpcr = now.fpcr;
	memcpy(basic.vregs, now.vregs, sizeof(basic.vregs));
	memcpy(to, &basic, sizeof(basic));
	if (sve) {
		struct sve_context record = {.head = {SVE_MAGIC, sve_record_size(sve)},
					     .vl = sve->length};

		memcpy(to + sizeof(basic), &record, sizeof(record));
		memcpy(to + sizeof(basic) + SVE_SIG_REGS_OFFSET, sve + 1,
		       SVE_SIG_REGS_SIZE(sve->length / 16));
	}
	return true;
}

uint64_t cpu_write_frame(const struct target *target, int tid, const struct cpu_state *state,
			 uint64_t top)
{
	/* With flags that are not valid, rt_sigreturn leaves the signal stack as it is. */
	struct signal_frame frame = {.context.uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE};
	mcontext_t *context = &frame.context.uc_mcontext;
	uint64_t sp = pms_round_down(top - sizeof(frame), 16);

	memcpy(context->regs, state->registers.regs, sizeof(context->regs));
	context->sp = state->registers.sp;
	context->pc = state->registers.pc;
	context->pstate = state->registers.pstate;
	memcpy(&frame.context.uc_sigmask, &state->signal_mask, sizeof(state->signal_mask));
	return put_vectors(context->__reserved, tid, state) &&
			       target_write(target, sp, &frame, sizeof(frame))
		       ? sp
		       : 0;
}
