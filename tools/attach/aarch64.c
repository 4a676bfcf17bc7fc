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
#include "attach/regset.h"
#include "live/proc.h"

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

struct cpu_wait cpu_note_syscall(int tid)
{
	FILE *file = proc_open(tid, "syscall");
	struct cpu_wait wait = {0};
	char line[256], *end = line;

	if (file && fgets(line, sizeof(line), file))
		wait.number = strtol(line, &end, 10);
	if (file)
		fclose(file);
	if (end == line || wait.number < 0)
		return (struct cpu_wait){.number = -1};
	for (size_t i = 0; i < CPU_ARGUMENTS; i++)
		wait.arguments[i] = strtoull(end, &end, 16);
	wait.sp = strtoull(end, NULL, 16);
	return wait;
}

static bool is_same_wait(const struct cpu_wait *wait, const cpu_registers *registers)
{
	return wait->number == (long)registers->regs[NUMBER] && wait->sp == registers->sp &&
	       memcmp(wait->arguments + 1, registers->regs + 1,
		      (CPU_ARGUMENTS - 1) * sizeof(*wait->arguments)) == 0;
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

long cpu_failed_syscall(const struct target *target, const cpu_registers *registers,
			struct cpu_wait earlier)
{
	long number = (long)registers->regs[NUMBER];

	if ((long)registers->regs[0] != -EINTR || !is_svc(target, registers->pc - 4))
		return -1;
	return is_same_wait(&earlier, registers) || !has_returned_from_handler(target, registers)
		       ? number
		       : -1;
}

/*
 * For a thread that entered its wait as it was being stopped. The kernel shows the first argument
 * if it believes that a call is under way, but newer ones overwrite it with x0 when they are told
 * so.
 */
static struct cpu_wait recall_wait(int tid, const cpu_registers *registers)
{
	struct cpu_wait wait = {.number = -1};

	if (set_syscall(tid, (int)registers->regs[NUMBER]))
		wait = cpu_note_syscall(tid);
	if (!set_syscall(tid, -1) || wait.arguments[0] == registers->regs[0])
		wait.number = -1;
	return wait;
}

void cpu_restart_syscall(int tid, cpu_registers *registers, struct cpu_wait earlier)
{
	struct cpu_wait wait =
		is_same_wait(&earlier, registers) ? earlier : recall_wait(tid, registers);
	uint64_t mask;

	if (wait.number < 0)
		return;
	/* This ends the mask of a call such as epoll_pwait, so that a signal waits for its repeat.
	 */
	if (ptrace(PTRACE_GETSIGMASK, tid, sizeof(mask), &mask) == 0)
		ptrace(PTRACE_SETSIGMASK, tid, sizeof(mask), &mask);
	registers->regs[0] = wait.arguments[0];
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

bool cpu_restore(const struct target *target, int tid, struct cpu_state *state,
		 struct cpu_wait earlier)
{
	cpu_registers registers = state->registers;
	long number = cpu_pending_syscall(target, &registers);

	/* Go on with the rest of a sleep, as the kernel would have, and not with all of it. */
	if (number == earlier.number &&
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
