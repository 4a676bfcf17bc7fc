/*
 * Builds a stub:
 *
 *   entry:   push probe
 *            jmp  trampoline
 *   resume:  the function's first instructions, adjusted for their new address
 *            jmp  the rest of the function
 */
#include "arch/x86_64/decode.h"
#include "arch/x86_64/writer.h"

/* The words that the stub's code reads. They lie in front of its entry. */
struct constants {
	uint64_t probe, trampoline, relay, return_address;
};

struct builder {
	struct pms_stub *stub;
	struct x86_writer code;
	const char *problem;
};

#define CONSTANT(b, name) ((b)->stub->at + offsetof(struct constants, name))

static const char too_far[] = "no memory for its stub lies within reach of its operands";

/* Jumps directly if that reaches, or else through the constant at `pointer`, which holds `to`. */
static void emit_far_jump(struct builder *b, uintptr_t to, uintptr_t pointer)
{
	if (x86_reaches(x86_here(&b->code) + X86_JMP_LENGTH, to))
		x86_put_jmp(&b->code, to);
	else
		x86_put_jmp_through(&b->code, pointer);
}

/* Copies an instruction. If it has a rip-relative operand, that still refers to `data`. */
static void emit_copy(struct builder *b, const uint8_t *code, const ZydisDecodedInstruction *in,
		      uint64_t data)
{
	if (pms_x86_rip_relative(in))
		x86_put_rebased(&b->code, code, in->length, in->raw.disp.offset, data);
	else
		x86_put_bytes(&b->code, code, in->length);
}

/* Leaves the destination of an indirect call at -16(%rsp), with every register unchanged. */
static void emit_fetch_callee(struct builder *b, const uint8_t *code,
			      const ZydisDecodedInstruction *in, uint64_t data)
{
	uint8_t push[ZYDIS_MAX_INSTRUCTION_LENGTH];

	memcpy(push, code, in->length);
	push[in->raw.modrm.offset] = x86_modrm_as_push(code[in->raw.modrm.offset]);
	emit_copy(b, push, in, data);
	x86_put_pop_to_stack(&b->code, -16);
	b->stub->extra_plain += 2;
}

static bool shadow_stack_active(void)
{
	uint64_t pointer = 0;

	/* rdsspq %rax, which does nothing where there is no shadow stack. */
	__asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" : "+a"(pointer));
	return pointer != 0;
}

/*
 * Makes a call by pushing its original return address and jumping. The callee then returns to the
 * function itself, at an address that unwinders and dlopen recognize.
 */
static void emit_call_as_jump(struct builder *b, const struct pms_insn *insn,
			      uintptr_t return_address)
{
	if (shadow_stack_active())
		b->problem = "it begins with a call, which cannot be moved under a shadow stack";
	memcpy(b->stub->out + offsetof(struct constants, return_address), &return_address,
	       sizeof(return_address));
	/*
	 * A real call, over an int3, gives the CPU's return predictor an entry for the callee's ret
	 * to consume. Without one, every return further up the stack would be mispredicted.
	 */
	x86_put_call(&b->code, x86_here(&b->code) + X86_CALL_LENGTH + X86_INT3_LENGTH);
	x86_put_int3(&b->code);
	x86_put_lea_rsp(&b->code, 8);
	x86_put_push_from(&b->code, CONSTANT(b, return_address));
	if (insn->indirect)
		x86_put_notrack_jmp_through_stack(&b->code, -8);
	else
		x86_put_jmp(&b->code, insn->target);
	b->stub->extra_plain += 2;
	b->stub->extra_jumps++;
}

/* For a call whose return address lies inside the patch: see struct pms_relay. */
static void emit_call_by_relay(struct builder *b, uintptr_t return_address)
{
	if (b->stub->relay.site)
		b->problem = "two of its calls return into the patch";
	emit_far_jump(b, b->stub->relay_code, CONSTANT(b, relay));
	b->stub->relay = (struct pms_relay){.resume = x86_here(&b->code), .site = return_address};
	b->stub->extra_jumps += 2;
}

static const char *unmovable(const ZydisDecodedInstruction *in, const struct pms_insn *insn)
{
	bool conditional = in->opcode_map == ZYDIS_OPCODE_MAP_0F ? (in->opcode & 0xf0) == 0x80
								 : (in->opcode & 0xf0) == 0x70;
	bool far = insn->indirect && (in->raw.modrm.reg & 1);

	if (in->mnemonic == ZYDIS_MNEMONIC_INT3)
		return "it begins with a breakpoint";
	/* A thread can be cancelled in a system call, and a stub has no unwind tables. */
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
			emit_call_as_jump(b, &insn, next);
			return false;
		}
		emit_call_by_relay(b, next);
	} else if (insn.flow == PMS_FLOW_BRANCH) {
		x86_put_jcc(&b->code, in->opcode & 0x0f, insn.target);
	} else if (insn.flow == PMS_FLOW_JUMP && !insn.indirect) {
		x86_put_jmp(&b->code, insn.target);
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

/* A writer that fills in the `size` bytes of an edit at `at`. */
static struct x86_writer begin_edit(struct pms_edit *edit, uintptr_t at, uint8_t size)
{
	*edit = (struct pms_edit){.at = at, .size = size};
	return (struct x86_writer){.out = edit->bytes, .capacity = size, .at = at};
}

const char *pms_arch_build_stub(struct pms_stub *stub)
{
	struct constants constants = {stub->probe, stub->trampoline, stub->relay_code, 0};
	struct builder b = {
		.stub = stub,
		.code = {.out = stub->out, .capacity = PMS_ARCH_STUB_MAX, .at = stub->at}};
	struct x86_writer patch = begin_edit(&stub->jump, stub->from, PMS_ARCH_PATCH_MAX);
	ZydisDecodedInstruction in;
	bool goes_on = true;

	stub->extra_plain = stub->extra_jumps = 0;
	stub->relay = (struct pms_relay){0};
	stub->places.count = 0;
	x86_put_bytes(&b.code, &constants, sizeof(constants));

	x86_put_jmp(&patch, x86_here(&b.code));
	if (patch.out_of_reach)
		return too_far;
	pms_stub_add_place(stub, 0, x86_here(&b.code));
	x86_put_push_from(&b.code, CONSTANT(&b, probe));
	emit_far_jump(&b, stub->trampoline, CONSTANT(&b, trampoline));

	stub->resume = x86_here(&b.code);
	for (size_t at = 0; at < stub->size && goes_on; at += in.length) {
		if (!pms_x86_decode(stub->code + at, stub->size - at, &in))
			return "its first instructions are not understood";
		pms_stub_add_place(stub, at, x86_here(&b.code));
		goes_on = move(&b, stub->code + at, &in, stub->from + at);
	}
	if (goes_on) {
		pms_stub_add_place(stub, stub->size, x86_here(&b.code));
		x86_put_jmp(&b.code, stub->from + stub->size);
	}
	stub->extra_jumps += goes_on;
	stub->length = b.code.length;
	if (b.problem)
		return b.problem;
	if (b.code.overflowed)
		return "its first instructions do not fit in a stub";
	return b.code.out_of_reach ? too_far : NULL;
}

bool pms_arch_encode_reference(uintptr_t field, uintptr_t to, struct pms_edit *edit)
{
	struct x86_writer writer = begin_edit(edit, field, sizeof(int32_t));

	x86_put_offset(&writer, to, 0);
	return !writer.out_of_reach;
}
