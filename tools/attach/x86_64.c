#include <cpuid.h>
#include <errno.h>
#include <libunwind.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

#include "attach/cpu.h"
#include "attach/regset.h"

/* The kernel's own results, which say that a system call is to be restarted. */
enum { RESTART_FIRST = -516, RESTART_UNLESS_HANDLED = -514, RESTART_LAST = -512 };

#define DIRECTION_FLAG 0x400
#define UC_HAS_XSTATE_AND_SS 7
#define KERNEL_UCONTEXT_SIZE (offsetof(ucontext_t, uc_sigmask) + sizeof(uint64_t))
#define XSAVE_SOFTWARE_AT 464
#define XSAVE_HEADER_AT 512
#define XSAVE_LEAST 576

const struct pms_bytes cpu_syscall_code = {(const uint8_t *)"\x0f\x05", 2};
const struct pms_bytes cpu_sigreturn_code = {(const uint8_t *)"\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9};
const bool cpu_patches_several = true;

uint64_t cpu_pc(const cpu_registers *registers)
{
	return registers->rip;
}

void cpu_set_pc(cpu_registers *registers, uint64_t pc)
{
	registers->rip = pc;
}

uint64_t cpu_sp(const cpu_registers *registers)
{
	return registers->rsp;
}

uint64_t cpu_result(const cpu_registers *registers)
{
	return registers->rax;
}

uint64_t cpu_second_argument(const cpu_registers *registers)
{
	return registers->rsi;
}

bool cpu_register(const cpu_registers *r, int number, uint64_t *value)
{
	const uint64_t values[] = {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
				   r->rbp, r->rsp, r->r8,  r->r9,  r->r10, r->r11,
				   r->r12, r->r13, r->r14, r->r15, r->rip};

	if (number < 0 || number > UNW_X86_64_RIP)
		return false;
	*value = values[number];
	return true;
}

/* cpu_write_frame() has left `link` below `sp`, as the return address. */
void cpu_prepare_call(cpu_registers *registers, uint64_t function, uint64_t link, uint64_t sp,
		      const uint64_t arguments[CPU_ARGUMENTS])
{
	registers->rip = function;
	registers->rsp = function == link ? sp : sp - sizeof(link);
	registers->rdi = arguments[0];
	registers->rsi = arguments[1];
	registers->rdx = arguments[2];
	registers->rcx = registers->r10 = arguments[3];
	registers->r8 = arguments[4];
	registers->r9 = arguments[5];
	registers->rax = 0;
	registers->orig_rax = -1;
	registers->eflags &= ~DIRECTION_FLAG;
}

bool cpu_replace_syscall(int tid, cpu_registers *registers, long number)
{
	registers->orig_rax = number;
	return regset_put(tid, NT_PRSTATUS, registers, sizeof(*registers));
}

struct cpu_wait cpu_note_syscall(int tid)
{
	(void)tid;
	return (struct cpu_wait){.number = -1};
}

long cpu_failed_syscall(const struct target *target, const cpu_registers *registers,
			struct cpu_wait earlier)
{
	(void)target;
	(void)earlier;
	return (long)registers->rax == -EINTR ? (long)registers->orig_rax : -1;
}

/* If a handler does run first, the call fails with EINTR as it should. */
void cpu_restart_syscall(int tid, cpu_registers *registers, struct cpu_wait earlier)
{
	(void)earlier;
	registers->rax = RESTART_UNLESS_HANDLED;
	regset_put(tid, NT_PRSTATUS, registers, sizeof(*registers));
}

long cpu_pending_syscall(const struct target *target, const cpu_registers *registers)
{
	long result = (long)registers->rax;

	(void)target;
	return result >= RESTART_FIRST && result <= RESTART_LAST ? (long)registers->orig_rax : -1;
}

bool cpu_save(int tid, struct cpu_state *state)
{
	state->vector_size = regset_get(tid, NT_X86_XSTATE, state->vectors, sizeof(state->vectors));
	return state->vector_size >= XSAVE_LEAST && state->vector_size < sizeof(state->vectors);
}

bool cpu_restore(const struct target *target, int tid, struct cpu_state *state,
		 struct cpu_wait earlier)
{
	(void)target;
	(void)earlier;
	return regset_put(tid, NT_X86_XSTATE, state->vectors, state->vector_size) &&
	       regset_put(tid, NT_PRSTATUS, &state->registers, sizeof(state->registers));
}

/* ptrace gives room for every feature, but a frame may not be larger than the thread's own state.
 */
static uint32_t xsave_size(const struct cpu_state *state)
{
	static uint32_t ends[64];
	uint32_t size = XSAVE_LEAST;
	uint64_t in_use;

	memcpy(&in_use, state->vectors + XSAVE_HEADER_AT, sizeof(in_use));
	for (unsigned feature = 2; feature < PMS_COUNT(ends); feature++) {
		unsigned length = 0, offset = 0, unused[2];

		if (!(in_use >> feature & 1))
			continue;
		if (!ends[feature] &&
		    __get_cpuid_count(0xd, feature, &length, &offset, &unused[0], &unused[1]))
			ends[feature] = offset + length;
		size = PMS_MAX(size, ends[feature]);
	}
	return PMS_MIN(size, state->vector_size);
}

static void put_vectors(uint8_t *to, const struct cpu_state *state, uint32_t size)
{
	struct _fpx_sw_bytes software = {.magic1 = FP_XSTATE_MAGIC1,
					 .extended_size = size + FP_XSTATE_MAGIC2_SIZE,
					 .xstate_size = size};

	/* There ptrace gives the features that the system has enabled. */
	memcpy(&software.xstate_bv, state->vectors + XSAVE_SOFTWARE_AT, sizeof(software.xstate_bv));
	memcpy(to, state->vectors, size);
	memcpy(to + XSAVE_SOFTWARE_AT, &software, sizeof(software));
	memcpy(to + size, &(uint32_t){FP_XSTATE_MAGIC2}, FP_XSTATE_MAGIC2_SIZE);
}

static void put_registers(mcontext_t *to, const cpu_registers *r, bool repeats)
{
	const uint64_t values[NGREG] = {
		[REG_R8] = r->r8,
		[REG_R9] = r->r9,
		[REG_R10] = r->r10,
		[REG_R11] = r->r11,
		[REG_R12] = r->r12,
		[REG_R13] = r->r13,
		[REG_R14] = r->r14,
		[REG_R15] = r->r15,
		[REG_RDI] = r->rdi,
		[REG_RSI] = r->rsi,
		[REG_RBP] = r->rbp,
		[REG_RBX] = r->rbx,
		[REG_RDX] = r->rdx,
		[REG_RAX] = repeats ? r->orig_rax : r->rax,
		[REG_RCX] = r->rcx,
		[REG_RSP] = r->rsp,
		[REG_RIP] = repeats ? r->rip - cpu_syscall_code.size : r->rip,
		[REG_EFL] = r->eflags,
		[REG_CSGSFS] = r->cs | r->ss << 48,
	};

	memcpy(to->gregs, values, sizeof(values));
}

uint64_t cpu_write_frame(const struct target *target, int tid, const struct cpu_state *state,
			 uint64_t top)
{
	uint32_t size = xsave_size(state);
	uint64_t vectors = pms_round_down(top - size - FP_XSTATE_MAGIC2_SIZE, 64);
	uint64_t sp = pms_round_down(vectors - KERNEL_UCONTEXT_SIZE, 16);
	uint64_t low = sp - sizeof(target->sigreturn);
	/* With flags that are not valid, rt_sigreturn leaves the signal stack as it is. */
	ucontext_t context = {.uc_flags = UC_HAS_XSTATE_AND_SS,
			      .uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE,
			      .uc_mcontext.fpregs = (fpregset_t)vectors};
	uint8_t frame[CPU_FRAME_MAX] = {0};

	(void)tid;
	put_registers(&context.uc_mcontext, &state->registers,
		      cpu_pending_syscall(target, &state->registers) >= 0);
	memcpy(&context.uc_sigmask, &state->signal_mask, sizeof(state->signal_mask));
	memcpy(frame, &target->sigreturn, sizeof(target->sigreturn));
	memcpy(frame + (sp - low), &context, KERNEL_UCONTEXT_SIZE);
	put_vectors(frame + (vectors - low), state, size);
	return target_write(target, low, frame, top - low) ? sp : 0;
}
