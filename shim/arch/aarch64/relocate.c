/*
 * Builds a stub:
 *
 *   entry:   ldr x17, hook
 *            b   trampoline
 *   resume:  the function's first instruction, or two, adjusted for their new address
 *            b   the rest of the function
 *
 * A paciasp stays where it is, as the landing pad and because the unwind tables count on it. The
 * entry then undoes it, and it runs again on the thunk's return address.
 *
 * x16 and x17 are free at a function's entry, since a linker's veneer may use them there.
 */
#include <string.h>

#include "arch/aarch64/encoding.h"

#define B 0x14000000U
#define BR(reg) (0xd61f0000U | (reg) << 5)
#define RET(reg) (0xd65f0000U | (reg) << 5)
#define AUTIXSP(pacixsp) ((pacixsp) | 0x80)
#define LDR_LITERAL 0x58000000U
#define MOV(to, from) (0xaa0003e0U | (from) << 16 | (to))

/* The constants that the code reads come first. */
enum { HOOK, TRAMPOLINE, OPERAND, RETURN_ADDRESS, CONSTANTS };

/* The longest: the entry, a paciasp, and a conditional branch to a veneer. */
_Static_assert(8 * CONSTANTS + 4 * (4 + 1 + 4) <= PMS_ARCH_STUB_MAX, "a stub has to fit");

static const char too_far[] = "no memory for its stub lies within a branch of it";

static uintptr_t here(const struct pms_stub *stub)
{
	return stub->at + stub->length;
}

static void emit(struct pms_stub *stub, uint32_t word)
{
	memcpy(stub->out + stub->length, &word, sizeof(word));
	stub->length += sizeof(word);
}

static uint32_t offset_field(uintptr_t from, uintptr_t to, unsigned width)
{
	return a64_field((to - from) / 4, 0, width);
}

static bool reaches(uintptr_t from, uintptr_t to)
{
	return pms_within(to, from - 128 * PMS_MIB, 256 * PMS_MIB);
}

static void emit_constant(struct pms_stub *stub, unsigned reg, unsigned constant, uint64_t value)
{
	memcpy(stub->out + 8 * constant, &value, sizeof(value));
	emit(stub, LDR_LITERAL | offset_field(here(stub), stub->at + 8 * constant, 19) << 5 | reg);
}

/* Directly where that reaches, else by a veneer that ends with `far`, which jumps to x16. */
static void emit_jump(struct pms_stub *stub, uintptr_t to, unsigned constant, uint32_t far)
{
	if (reaches(here(stub), to)) {
		emit(stub, B | offset_field(here(stub), to, 26));
	} else {
		emit_constant(stub, A64_IP0, constant, to);
		emit(stub, far);
	}
}

/* What a direct branch leads to need have no landing pad, and only ret asks for none. */
static void emit_moved_jump(struct pms_stub *stub, uintptr_t to)
{
	emit_jump(stub, to, OPERAND, RET(A64_IP0));
}

/* The same test, but to two instructions on. In between is the way back to the function. */
static void emit_conditional(struct pms_stub *stub, uint32_t word, uintptr_t address)
{
	uint32_t field = ((1U << a64_branch_width(word)) - 1) << 5;

	emit(stub, (word & ~field) | 2 << 5);
	emit(stub, B | offset_field(here(stub), address + 4, 26));
	emit_moved_jump(stub, a64_target(word, address));
}

/* The callee returns to the function itself, an address that unwinders and dlopen know. */
static void emit_call(struct pms_stub *stub, uint32_t word, uintptr_t address)
{
	if (!A64_IS_BL(word))
		emit(stub, MOV(A64_IP0, A64_RN(word)));
	emit_constant(stub, A64_LINK, RETURN_ADDRESS, address + 4);
	if (A64_IS_BL(word))
		emit_moved_jump(stub, a64_target(word, address));
	else
		emit(stub, BR(A64_IP0));
}

static void emit_literal_load(struct pms_stub *stub, uint32_t word, uintptr_t address)
{
	/* By size: ldr w, ldr x, ldrsw and prfm; then ldr s, ldr d and ldr q. */
	static const uint32_t loads[2][4] = {{0xb9400000, 0xf9400000, 0xb9800000, 0xf9800000},
					     {0xbd400000, 0xfd400000, 0x3dc00000}};

	emit_constant(stub, A64_IP0, OPERAND, a64_target(word, address));
	emit(stub, loads[a64_field(word, 26, 1)][word >> 30] | A64_IP0 << 5 | A64_RD(word));
}

static const char *unmovable(uint32_t word)
{
	bool prefix = (word & 0xfffffc00) == 0x0420bc00 || (word & 0xff3ee000) == 0x04102000;
	bool starts_sequence = (word & 0x3b200c00) == 0x19000400; /* cpyp, setp */
	bool authenticated_call = pms_a64_flow(word) == PMS_FLOW_CALL && A64_IS_BY_REGISTER(word) &&
				  a64_field(word, 11, 1);
	bool unknown_load = A64_IS_LITERAL_LOAD(word) && word >> 24 == 0xdc;
	/* FEAT_CMPBR's branches, and FEAT_PAuth_LR, which signs with the address of the signing. */
	bool newly_relative = (word & 0x7e000000) == 0x74000000 ||
			      (word & 0xffc0001f) == 0x5500001f ||
			      (word & 0xfffffbff) == 0xdac1a3fe || word == 0xd50324ff;

	if ((word & 0xffe0001f) == 0xd4200000)
		return "it begins with a breakpoint";
	/* A thread that is cancelled there would have to be unwound from the stub. */
	if ((word & 0xffe0001f) == 0xd4000001)
		return "it begins with a system call";
	if (A64_IS_BTI(word))
		return "a landing pad lies within its first bytes";
	if (prefix || starts_sequence || authenticated_call || unknown_load || newly_relative)
		return "it begins with an instruction that cannot be moved";
	return NULL;
}

/* Returns whether control can reach the next instruction in the stub. */
static bool move(struct pms_stub *stub, uint32_t word, uintptr_t address)
{
	enum pms_flow flow = pms_a64_flow(word);

	if (flow == PMS_FLOW_CALL)
		emit_call(stub, word, address);
	else if (flow == PMS_FLOW_BRANCH)
		emit_conditional(stub, word, address);
	else if (A64_IS_B(word))
		emit_moved_jump(stub, a64_target(word, address));
	else if (A64_IS_ADR(word) || A64_IS_ADRP(word))
		emit_constant(stub, A64_RD(word), OPERAND, a64_target(word, address));
	else if (A64_IS_LITERAL_LOAD(word))
		emit_literal_load(stub, word, address);
	else
		emit(stub, word);
	return flow == PMS_FLOW_NEXT;
}

const char *pms_arch_build_stub(struct pms_stub *stub)
{
	unsigned size = pms_arch_patch_size(stub->code, stub->size);
	uint32_t patch[2];
	bool goes_on = true, branches = false;

	if (stub->size != size)
		return "its first instructions are not understood";
	if (!reaches(stub->from, stub->at + PMS_ARCH_STUB_MAX) ||
	    !reaches(stub->from + size, stub->at) || !reaches(stub->at, stub->from + size) ||
	    !reaches(stub->at + PMS_ARCH_STUB_MAX, stub->from))
		return too_far;
	stub->length = 8 * CONSTANTS;
	stub->relay = (struct pms_relay){0};
	patch[0] = a64_word(stub->code);
	patch[size / 4 - 1] = B | offset_field(stub->from + size - 4, here(stub), 26);
	stub->jump = (struct pms_edit){.at = stub->from, .size = size};
	memcpy(stub->jump.bytes, patch, size);

	if (A64_IS_PACIXSP(patch[0]))
		emit(stub, AUTIXSP(patch[0]));
	emit_constant(stub, A64_IP1, HOOK, stub->probe);
	emit_jump(stub, stub->trampoline, TRAMPOLINE, BR(A64_IP0));
	stub->resume = here(stub);
	for (size_t at = 0; at < size; at += 4) {
		uint32_t word = a64_word(stub->code + at);

		if (unmovable(word))
			return unmovable(word);
		goes_on = move(stub, word, stub->from + at);
		branches = pms_a64_flow(word) == PMS_FLOW_BRANCH;
	}
	/* Of the two ways on from a conditional branch, one is taken. */
	stub->extra_jumps = goes_on || branches;
	stub->extra_plain = branches ? 0 : (int)(here(stub) - stub->resume - size) / 4;
	if (goes_on)
		emit(stub, B | offset_field(here(stub), stub->from + size, 26));
	return NULL;
}

/* A reference is two instructions, of which the first may serve others too. */
bool pms_arch_encode_reference(uintptr_t field, uintptr_t to, struct pms_edit *edit)
{
	(void)field;
	(void)to;
	(void)edit;
	return false;
}
