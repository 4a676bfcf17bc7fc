#include "rt/bpf.h"

#include <string.h>

struct machine {
	uint32_t a, x, memory[BPF_MEMWORDS];
	bool saw_arguments;
};

/* Each of these returns false for an instruction that ends the program with a kill. */

static bool load(struct machine *machine, struct sock_filter step, const struct seccomp_data *call)
{
	uint32_t *to = BPF_CLASS(step.code) == BPF_LD ? &machine->a : &machine->x;

	if (BPF_MODE(step.code) == BPF_IMM) {
		*to = step.k;
	} else if (BPF_MODE(step.code) == BPF_LEN) {
		*to = sizeof(*call);
	} else if (BPF_MODE(step.code) == BPF_MEM && step.k < BPF_MEMWORDS) {
		*to = machine->memory[step.k];
	} else if (step.code == (BPF_LD | BPF_W | BPF_ABS) &&
		   step.k <= sizeof(*call) - sizeof(*to)) {
		memcpy(to, (const char *)call + step.k, sizeof(*to));
		machine->saw_arguments |=
			step.k >= offsetof(struct seccomp_data, instruction_pointer);
	} else {
		return false;
	}
	return true;
}

static bool compute(uint32_t *a, unsigned operation, uint32_t operand)
{
	switch (operation) {
	case BPF_ADD:
		*a += operand;
		return true;
	case BPF_SUB:
		*a -= operand;
		return true;
	case BPF_MUL:
		*a *= operand;
		return true;
	case BPF_DIV:
		*a = operand ? *a / operand : 0;
		return operand;
	case BPF_AND:
		*a &= operand;
		return true;
	case BPF_OR:
		*a |= operand;
		return true;
	case BPF_XOR:
		*a ^= operand;
		return true;
	case BPF_LSH:
		*a <<= operand % 32;
		return true;
	case BPF_RSH:
		*a >>= operand % 32;
		return true;
	case BPF_NEG:
		*a = -*a;
		return true;
	default:
		return false;
	}
}

/* How many instructions a jump skips. */
static uint32_t distance(struct sock_filter step, uint32_t a, uint32_t operand)
{
	switch (BPF_OP(step.code)) {
	case BPF_JA:
		return step.k;
	case BPF_JEQ:
		return a == operand ? step.jt : step.jf;
	case BPF_JGT:
		return a > operand ? step.jt : step.jf;
	case BPF_JGE:
		return a >= operand ? step.jt : step.jf;
	case BPF_JSET:
		return a & operand ? step.jt : step.jf;
	default:
		return UINT32_MAX;
	}
}

struct pms_bpf_verdict pms_bpf_run(const struct sock_filter *code, size_t length,
				   const struct seccomp_data *call)
{
	struct machine machine = {0};
	bool goes_on = true;

	for (size_t at = 0; goes_on && at < length; at++) {
		struct sock_filter step = code[at];
		uint32_t operand = BPF_SRC(step.code) == BPF_X ? machine.x : step.k;

		switch (BPF_CLASS(step.code)) {
		case BPF_LD:
		case BPF_LDX:
			goes_on = load(&machine, step, call);
			break;
		case BPF_ST:
		case BPF_STX:
			goes_on = step.k < BPF_MEMWORDS;
			machine.memory[step.k % BPF_MEMWORDS] =
				BPF_CLASS(step.code) == BPF_ST ? machine.a : machine.x;
			break;
		case BPF_ALU:
			goes_on = compute(&machine.a, BPF_OP(step.code), operand);
			break;
		case BPF_JMP:
			at += distance(step, machine.a, operand);
			break;
		case BPF_MISC:
			if (BPF_MISCOP(step.code) == BPF_TAX)
				machine.x = machine.a;
			else
				machine.a = machine.x;
			break;
		default:
			return (struct pms_bpf_verdict){BPF_RVAL(step.code) == BPF_A ? machine.a
										     : step.k,
							machine.saw_arguments};
		}
	}
	return (struct pms_bpf_verdict){SECCOMP_RET_KILL_PROCESS, machine.saw_arguments};
}
