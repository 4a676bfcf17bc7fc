#include "run.h"

#include <Zydis/Zydis.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#define DEBUG_REGISTER(number) offsetof(struct user, u_debugreg[number])
#define SHORTEST_RUN 3 /* moving the breakpoint costs about as much as a step */

struct code {
	pid_t tid;
	uintptr_t start;
	size_t size;
	uint8_t bytes[256];
};

/* Returns how many bytes could be read. */
static size_t read_memory(pid_t tid, void *to, uintptr_t from, size_t size)
{
	ssize_t done = process_vm_readv(tid, &(struct iovec){to, size}, 1,
					&(struct iovec){(void *)from, size}, 1, 0);

	return done < 0 ? 0 : done;
}

static bool decode(struct code *code, uintptr_t at, ZydisDecodedInstruction *instruction)
{
	ZydisDecoder decoder;

	if (at < code->start || at + ZYDIS_MAX_INSTRUCTION_LENGTH > code->start + code->size) {
		code->start = at;
		code->size = read_memory(code->tid, code->bytes, at, sizeof(code->bytes));
	}
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(
		ZydisDecoderDecodeInstruction(&decoder, NULL, code->bytes + (at - code->start),
					      code->start + code->size - at, instruction));
}

/* `condition` is the low four bits of a conditional jump's opcode. */
static bool holds(unsigned condition, uint64_t flags)
{
	bool carry = flags & 1, parity = flags >> 2 & 1, zero = flags >> 6 & 1,
	     sign = flags >> 7 & 1, overflow = flags >> 11 & 1;
	const bool results[] = {overflow,
				carry,
				zero,
				carry || zero,
				sign,
				parity,
				sign != overflow,
				zero || sign != overflow};

	return results[condition / 2] != condition % 2;
}

/*
 * The address of the instruction after the one at `at`, or 0 if that is not certain or the
 * simulator has to see this one. `regs` is given only for the first of a run.
 */
static uintptr_t successor(const ZydisDecodedInstruction *instruction, uintptr_t at, pid_t tid,
			   const struct user_regs_struct *regs)
{
	uintptr_t next = at + instruction->length;
	uintptr_t target = next + instruction->raw.imm[0].value.s;

	switch (instruction->meta.category) {
	case ZYDIS_CATEGORY_CALL:
	case ZYDIS_CATEGORY_UNCOND_BR:
		return instruction->raw.imm[0].is_relative ? target : 0;
	case ZYDIS_CATEGORY_COND_BR:
		if (!regs || instruction->opcode >= 0x90) /* loop, jrcxz and xbegin */
			return 0;
		return holds(instruction->opcode & 0xf, regs->eflags) ? target : next;
	case ZYDIS_CATEGORY_RET:
		return regs && read_memory(tid, &target, regs->rsp, sizeof(target)) ? target : 0;
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_INTERRUPT:
		return 0;
	default:
		return instruction->mnemonic == ZYDIS_MNEMONIC_RDPMC ? 0 : next;
	}
}

unsigned run_progress(const struct run *run, uintptr_t rip)
{
	unsigned done = 0;

	while (done < run->length && run->addresses[done] != rip)
		done++;
	return done;
}

static bool set_breakpoint(struct run *run, pid_t tid, uintptr_t address)
{
	run->lacks_breakpoints =
		ptrace(PTRACE_POKEUSER, tid, DEBUG_REGISTER(0), address) < 0 ||
		(!run->breakpoint && ptrace(PTRACE_POKEUSER, tid, DEBUG_REGISTER(7), 1) < 0);
	run->breakpoint = run->lacks_breakpoints ? 0 : address;
	return run->breakpoint;
}

void run_clear_breakpoint(struct run *run, pid_t tid)
{
	if (run->breakpoint)
		ptrace(PTRACE_POKEUSER, tid, DEBUG_REGISTER(7), 0);
	run->breakpoint = 0;
}

enum run_start run_plan(struct run *run, pid_t tid, const struct user_regs_struct *regs,
			uint64_t most)
{
	struct code code = {.tid = tid};
	ZydisDecodedInstruction instruction;
	uintptr_t at = regs->rip;

	run->length = 0;
	run->is_branch[0] = false;
	while (run->length < RUN_MAX && decode(&code, at, &instruction)) {
		uintptr_t next = successor(&instruction, at, tid, run->length ? NULL : regs);

		run->is_branch[run->length] =
			instruction.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
		if (!run->length && instruction.mnemonic == ZYDIS_MNEMONIC_RDPMC)
			return RUN_AT_RDPMC;
		if (!run->length && instruction.mnemonic == ZYDIS_MNEMONIC_SYSCALL)
			return RUN_AT_SYSCALL;
		/* No address comes twice, so that the one at a stop tells how far the thread got.
		 */
		if (!next || next == at || run->length == most ||
		    run_progress(run, next) < run->length)
			break;
		run->addresses[run->length++] = at;
		at = next;
	}
	if (run->length < SHORTEST_RUN || run->lacks_breakpoints || !set_breakpoint(run, tid, at))
		run->length = 0;
	return RUN_AT_OTHER;
}
