/*
 * Builds a stub:
 *
 *   entry:   push hook
 *            jmp  trampoline
 *   resume:  the function's first instructions, adjusted for their new address
 *            jmp  the rest of the function
 */
#include <string.h>

#include "arch/x86_64/decode.h"

enum { CALL = 0xe8, JUMP = 0xe9, TRAP = 0xcc, MODRM_PUSH = 6 << 3, MODRM_REG_FIELD = 7 << 3 };

/* The constants that the code reads come first. */
struct constants {
	uint64_t hook, trampoline, relay, return_address;
};

struct builder {
	struct pms_stub *stub;
	const char *problem;
};

static const char too_far[] = "no memory for its stub lies within reach of its operands";

static uintptr_t here(const struct builder *b)
{
	return b->stub->at + b->stub->length;
}

static void emit(struct builder *b, const void *bytes, size_t size)
{
	if (b->stub->length + size > PMS_ARCH_STUB_MAX) {
		b->problem = "its first instructions do not fit in a stub";
		return;
	}
	memcpy(b->stub->out + b->stub->length, bytes, size);
	b->stub->length += size;
}

#define EMIT(b, ...) emit(b, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static bool encode_offset(uint8_t *field, uintptr_t next, uintptr_t to)
{
	int64_t distance = (int64_t)(to - next);
	int32_t offset = (int32_t)distance;

	memcpy(field, &offset, sizeof(offset));
	return offset == distance;
}

static void emit_offset(struct builder *b, uintptr_t to)
{
	uint8_t field[4];

	if (!encode_offset(field, here(b) + sizeof(field), to))
		b->problem = too_far;
	emit(b, field, sizeof(field));
}

static void emit_jump(struct builder *b, uintptr_t to)
{
	EMIT(b, JUMP);
	emit_offset(b, to);
}

static void emit_push_constant(struct builder *b, size_t offset)
{
	EMIT(b, 0xff, 0x35);
	emit_offset(b, b->stub->at + offset);
}

/* Directly where that reaches, else through the constant at `offset`, which holds `to`. */
static void emit_far_jump(struct builder *b, uintptr_t to, size_t offset)
{
	if (encode_offset((uint8_t[4]){0}, here(b) + 5, to)) {
		emit_jump(b, to);
	} else {
		EMIT(b, 0xff, 0x25);
		emit_offset(b, b->stub->at + offset);
	}
}

/* Copies an instruction, keeping the address of a rip-relative operand. */
static void emit_copy(struct builder *b, const uint8_t *code, const ZydisDecodedInstruction *in,
		      uint64_t data)
{
	uint8_t copy[ZYDIS_MAX_INSTRUCTION_LENGTH];

	memcpy(copy, code, in->length);
	if (pms_x86_rip_relative(in) &&
	    !encode_offset(copy + in->raw.disp.offset, here(b) + in->length, data))
		b->problem = too_far;
	emit(b, copy, in->length);
}

/* Leaves the destination of an indirect call at -16(%rsp), with every register unchanged. */
static void emit_fetch_callee(struct builder *b, const uint8_t *code,
			      const ZydisDecodedInstruction *in, uint64_t data)
{
	uint8_t push[ZYDIS_MAX_INSTRUCTION_LENGTH];

	memcpy(push, code, in->length);
	push[in->raw.modrm.offset] = (push[in->raw.modrm.offset] & ~MODRM_REG_FIELD) | MODRM_PUSH;
	emit_copy(b, push, in, data);
	EMIT(b, 0x8f, 0x44, 0x24, 0xf0); /* pop -16(%rsp) */
	b->stub->extra_plain += 2;
}

static bool shadow_stack_active(void)
{
	uint64_t pointer = 0;

	/* rdsspq %rax, which does nothing where there is no shadow stack. */
	__asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" : "+a"(pointer));
	return pointer != 0;
}

/* The callee returns to the function itself, an address that unwinders and dlopen know. */
static void emit_call_returning_home(struct builder *b, const struct pms_insn *insn, uintptr_t home)
{
	if (shadow_stack_active())
		b->problem = "it begins with a call, which cannot be moved under a shadow stack";
	memcpy(b->stub->out + offsetof(struct constants, return_address), &home, sizeof(home));
	/* A real call keeps the CPU's return predictor in step for the frames above. */
	EMIT(b, CALL, 1, 0, 0, 0, TRAP);
	EMIT(b, 0x48, 0x8d, 0x64, 0x24, 0x08); /* lea 8(%rsp), %rsp */
	emit_push_constant(b, offsetof(struct constants, return_address));
	if (insn->indirect)
		EMIT(b, 0x3e, 0xff, 0x64, 0x24, 0xf8); /* notrack jmp *-8(%rsp) */
	else
		emit_jump(b, insn->target);
	b->stub->extra_plain += 2;
	b->stub->extra_jumps++;
}

static void emit_call_by_relay(struct builder *b, uintptr_t home)
{
	if (b->stub->relay.site)
		b->problem = "two of its calls return into the patch";
	emit_far_jump(b, b->stub->relay_code, offsetof(struct constants, relay));
	b->stub->relay = (struct pms_relay){.resume = here(b), .site = home};
	b->stub->extra_jumps += 2;
}

static const char *unmovable(const ZydisDecodedInstruction *in, const struct pms_insn *insn)
{
	bool conditional = in->opcode_map == ZYDIS_OPCODE_MAP_0F ? (in->opcode & 0xf0) == 0x80
								 : (in->opcode & 0xf0) == 0x70;
	bool far = insn->indirect && (in->raw.modrm.reg & 1);

	if (in->mnemonic == ZYDIS_MNEMONIC_INT3)
		return "it begins with a breakpoint";
	/* A thread that is cancelled there would have to be unwound from the stub. */
	if (in->mnemonic == ZYDIS_MNEMONIC_SYSCALL)
		return "it begins with a system call";
	if (far || (insn->flow == PMS_FLOW_BRANCH && !conditional) ||
	    (insn->flow != PMS_FLOW_NEXT && in->operand_width == 16) ||
	    (pms_x86_rip_relative(in) && in->address_width != 64))
		return "it begins with an instruction that cannot be moved";
	return NULL;
}

/* Returns whether control can reach the next instruction in the stub. */
static bool move(struct builder *b, const uint8_t *code, const ZydisDecodedInstruction *in,
		 uintptr_t address)
{
	uintptr_t next = address + in->length;
	struct pms_insn insn;
	const char *problem;

	pms_x86_describe(in, address, &insn);
	problem = unmovable(in, &insn);
	if (problem) {
		b->problem = problem;
	} else if (insn.flow == PMS_FLOW_CALL) {
		if (insn.indirect)
			emit_fetch_callee(b, code, in, insn.data);
		if (next >= b->stub->from + PMS_ARCH_PATCH_MAX) {
			emit_call_returning_home(b, &insn, next);
			return false;
		}
		emit_call_by_relay(b, next);
	} else if (insn.flow == PMS_FLOW_BRANCH) {
		EMIT(b, 0x0f, 0x80 | (in->opcode & 0x0f));
		emit_offset(b, insn.target);
	} else if (insn.flow == PMS_FLOW_JUMP && !insn.indirect) {
		emit_jump(b, insn.target);
	} else if (insn.padding) {
		b->stub->extra_plain--;
	} else {
		emit_copy(b, code, in, insn.data);
	}
	return insn.flow != PMS_FLOW_JUMP && insn.flow != PMS_FLOW_END;
}

unsigned pms_arch_patch_size(const uint8_t *code, size_t size)
{
	(void)code;
	(void)size;
	return PMS_ARCH_PATCH_MAX;
}

const char *pms_arch_build_stub(struct pms_stub *stub)
{
	struct constants constants = {stub->probe, stub->trampoline, stub->relay_code, 0};
	struct builder b = {.stub = stub};
	ZydisDecodedInstruction in;
	bool goes_on = true;

	stub->length = stub->extra_plain = stub->extra_jumps = 0;
	stub->relay = (struct pms_relay){0};
	emit(&b, &constants, sizeof(constants));

	stub->jump = (struct pms_edit){stub->from, PMS_ARCH_PATCH_MAX, {JUMP}};
	if (!encode_offset(stub->jump.bytes + 1, stub->from + PMS_ARCH_PATCH_MAX, here(&b)))
		return too_far;
	emit_push_constant(&b, offsetof(struct constants, hook));
	emit_far_jump(&b, stub->trampoline, offsetof(struct constants, trampoline));

	stub->resume = here(&b);
	for (size_t at = 0; at < stub->size && goes_on; at += in.length) {
		if (!pms_x86_decode(stub->code + at, stub->size - at, &in))
			return "its first instructions are not understood";
		goes_on = move(&b, stub->code + at, &in, stub->from + at);
	}
	if (goes_on)
		emit_jump(&b, stub->from + stub->size);
	stub->extra_jumps += goes_on;
	return b.problem;
}

bool pms_arch_encode_reference(uintptr_t field, uintptr_t to, struct pms_edit *edit)
{
	*edit = (struct pms_edit){.at = field, .size = 4};
	return encode_offset(edit->bytes, field + 4, to);
}
