/*
 * Builds a stub:
 *
 *   entry:   ldr x17, probe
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

#include "arch/aarch64/writer.h"

/* The words that the stub's code reads. They lie in front of its entry. */
enum { PROBE, TRAMPOLINE, OPERAND, RETURN_ADDRESS, CONSTANTS };

/* Where a trampoline's second landing pad lies. It makes up for a paciasp and its undoing. */
#define ENTRY_AFTER_SIGNING 8

/* The longest stub has the entry, a paciasp, and a conditional branch to a veneer. */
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

/* Stores `value` as one of the constants, and loads it into `reg`. */
static void emit_constant(struct pms_stub *stub, unsigned reg, unsigned constant, uint64_t value)
{
	memcpy(stub->out + 8 * constant, &value, sizeof(value));
	emit(stub, a64_ldr_literal(reg, here(stub), stub->at + 8 * constant));
}

/* Jumps directly if that reaches, or else loads x16 and ends with `jump_to_x16`. */
static void emit_jump(struct pms_stub *stub, uintptr_t to, unsigned constant, uint32_t jump_to_x16)
{
	if (a64_b_reaches(here(stub), to)) {
		emit(stub, a64_b(here(stub), to));
	} else {
		emit_constant(stub, A64_IP0, constant, to);
		emit(stub, jump_to_x16);
	}
}

/* A direct branch's target may have no landing pad. Under BTI, br needs one and ret does not. */
static void emit_moved_jump(struct pms_stub *stub, uintptr_t to)
{
	emit_jump(stub, to, OPERAND, a64_ret(A64_IP0));
}

/* A conditional branch has a short reach, so its copy only skips the jump back to the function. */
static void emit_conditional(struct pms_stub *stub, uint32_t word, uintptr_t address)
{
	emit(stub, a64_retarget(word, here(stub), here(stub) + 8));
	emit(stub, a64_b(here(stub), address + 4));
	emit_moved_jump(stub, a64_target(word, address));
}

/*
 * Makes a call by loading its original return address and jumping. The callee then returns to the
 * function itself, at an address that unwinders and dlopen recognize.
 */
static void emit_call(struct pms_stub *stub, uint32_t word, uintptr_t address)
{
	if (!A64_IS_BL(word))
		emit(stub, a64_mov(A64_IP0, A64_RN(word)));
	emit_constant(stub, A64_LINK, RETURN_ADDRESS, address + 4);
	if (A64_IS_BL(word))
		emit_moved_jump(stub, a64_target(word, address));
	else
		emit(stub, a64_br(A64_IP0));
}

static void emit_literal_load(struct pms_stub *stub, uint32_t word, uintptr_t address)
{
	emit_constant(stub, A64_IP0, OPERAND, a64_target(word, address));
	emit(stub, a64_load_through(word, A64_IP0));
}

static const char *unmovable(uint32_t word)
{
	/* These must stay next to the instruction that follows them. */
	bool starts_sequence = A64_IS_MOVPRFX(word) || A64_IS_COPY_OR_SET(word);
	bool authenticated_call = pms_a64_flow(word) == PMS_FLOW_CALL && A64_IS_BY_REGISTER(word) &&
				  a64_field(word, 11, 1);
	bool unknown_load = A64_IS_LITERAL_LOAD(word) && word >> 24 == 0xdc;
	bool depends_on_pc = A64_IS_COMPARE_BRANCH(word) || A64_IS_PAUTH_LR(word);

	if (A64_IS_BRK(word))
		return "it begins with a breakpoint";
	/* A thread can be cancelled in a system call, and a stub has no unwind tables. */
	if (A64_IS_SVC(word))
		return "it begins with a system call";
	if (A64_IS_BTI(word))
		return "a landing pad lies within its first bytes";
	if (starts_sequence || authenticated_call || unknown_load || depends_on_pc)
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
	uintptr_t trampoline = stub->trampoline;
	uint32_t patch[2];
	bool goes_on = true, branches = false;

	if (stub->size != size)
		return "its first instructions are not understood";
	if (!a64_b_reaches(stub->from, stub->at + PMS_ARCH_STUB_MAX) ||
	    !a64_b_reaches(stub->from + size, stub->at) ||
	    !a64_b_reaches(stub->at, stub->from + size) ||
	    !a64_b_reaches(stub->at + PMS_ARCH_STUB_MAX, stub->from))
		return too_far;
	stub->length = 8 * CONSTANTS;
	stub->relay = (struct pms_relay){0};
	stub->places.count = 0;
	patch[0] = a64_word(stub->code);
	patch[size / 4 - 1] = a64_b(stub->from + size - 4, here(stub));
	stub->jump = (struct pms_edit){.at = stub->from, .size = size};
	memcpy(stub->jump.bytes, patch, size);

	pms_stub_add_place(stub, size - 4, here(stub));
	if (A64_IS_PACIXSP(patch[0])) {
		emit(stub, a64_aut_for(patch[0]));
		trampoline += ENTRY_AFTER_SIGNING;
	}
	emit_constant(stub, A64_IP1, PROBE, stub->probe);
	/* Near or far, the way to the trampoline is as long as in calibration. */
	if (a64_b_reaches(here(stub) + 4, trampoline))
		emit(stub, A64_NOP);
	emit_jump(stub, trampoline, TRAMPOLINE, a64_br(A64_IP0));
	stub->resume = here(stub);
	for (size_t at = 0; at < size; at += 4) {
		uint32_t word = a64_word(stub->code + at);

		if (unmovable(word))
			return unmovable(word);
		pms_stub_add_place(stub, at, here(stub));
		goes_on = move(stub, word, stub->from + at);
		branches = pms_a64_flow(word) == PMS_FLOW_BRANCH;
	}
	/* A moved conditional branch is followed by one jump, whichever way it goes. */
	stub->extra_jumps = goes_on || branches;
	stub->extra_plain = branches ? 0 : (int)(here(stub) - stub->resume - size) / 4;
	if (goes_on) {
		pms_stub_add_place(stub, size, here(stub));
		emit(stub, a64_b(here(stub), stub->from + size));
	}
	return NULL;
}

/* Not on arm64: a reference is an adrp and a load, and other loads may share the adrp. */
bool pms_arch_encode_reference(uintptr_t field, uintptr_t to, struct pms_edit *edit)
{
	(void)field;
	(void)to;
	(void)edit;
	return false;
}
