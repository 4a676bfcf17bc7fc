/* Turns x86-64 instructions into what the planner needs to know of them. */
#include "arch/x86_64/decode.h"

#include <Zydis/Zydis.h>

#define SCRATCH 0x0fc7U /* rax, rcx, rdx, rsi, rdi and r8 to r11 */

enum { RBX = 3, RSP = 4, RBP = 5, R12 = 12, NO_REGISTER = -1 };
enum { MOD_NO_OFFSET = 0, MOD_REGISTER = 3, RM_SIB = 4, RM_NO_BASE = 5 };

const char *pms_arch_decoder_problem(void)
{
	/*
	 * The loader binds us to the first Zydis in the process, and its structures vary by
	 * version.
	 */
	if (ZydisGetVersion() >> 32 == ZYDIS_VERSION >> 32)
		return NULL;
	return "the program brings another version of Zydis, which decodes instructions for pmshim";
}

uintptr_t pms_arch_decoder_address(void)
{
	return (uintptr_t)ZydisDecoderDecodeInstruction;
}

static const ZydisDecoder *decoder(bool with_operands)
{
	static ZydisDecoder decoders[2];
	static bool ready;

	if (!ready) {
		for (int i = 0; i < 2; i++)
			ZydisDecoderInit(&decoders[i], ZYDIS_MACHINE_MODE_LONG_64,
					 ZYDIS_STACK_WIDTH_64);
		ZydisDecoderEnableMode(&decoders[0], ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
		ready = true;
	}
	return &decoders[with_operands];
}

bool pms_x86_decode(const uint8_t *code, size_t size, ZydisDecodedInstruction *decoded)
{
	return ZYAN_SUCCESS(
		ZydisDecoderDecodeInstruction(decoder(false), NULL, code, size, decoded));
}

static bool has_memory_operand(const ZydisDecodedInstruction *in)
{
	return (in->attributes & ZYDIS_ATTRIB_HAS_MODRM) && in->raw.modrm.mod != MOD_REGISTER;
}

bool pms_x86_rip_relative(const ZydisDecodedInstruction *in)
{
	/* A move to or from a control register ignores `mod`, and so has no offset. */
	return has_memory_operand(in) && in->raw.modrm.mod == MOD_NO_OFFSET &&
	       in->raw.modrm.rm == RM_NO_BASE && in->raw.disp.size == 32;
}

/* The register in a memory operand of the form offset(%reg), or NO_REGISTER. */
static int plain_base(const ZydisDecodedInstruction *in)
{
	int base = in->raw.modrm.rm;

	if (!has_memory_operand(in) || in->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		return NO_REGISTER;
	if (base == RM_SIB) {
		if (in->raw.sib.index != RSP || in->raw.rex.X)
			return NO_REGISTER;
		base = in->raw.sib.base;
	}
	if (base == RM_NO_BASE && in->raw.modrm.mod == MOD_NO_OFFSET)
		return NO_REGISTER;
	return base | in->raw.rex.B << 3;
}

static int reg_field(const ZydisDecodedInstruction *in)
{
	return in->raw.modrm.reg | in->raw.rex.R << 3;
}

static int rm_register(const ZydisDecodedInstruction *in)
{
	return has_memory_operand(in) ? NO_REGISTER : in->raw.modrm.rm | in->raw.rex.B << 3;
}

/* The mask for a register. Any slot in the frame is given the bit of rsp. */
static uint32_t mask_of(const ZydisDecodedInstruction *in, int reg)
{
	if (reg == NO_REGISTER)
		return plain_base(in) == RSP ? 1U << RSP : 0;
	return 1U << reg;
}

static void describe_move(const ZydisDecodedInstruction *in, struct pms_insn *insn)
{
	bool to_reg_field = in->opcode == 0x8b;
	int to = to_reg_field ? reg_field(in) : rm_register(in);
	int from = to_reg_field ? rm_register(in) : reg_field(in);

	if (in->raw.rex.W && (to_reg_field || in->opcode == 0x89)) {
		insn->sets_frame = to == RBP && from == RSP;
		insn->sets_stack = to == RSP && from != RBP;
		insn->stack_copy = from == RSP ? mask_of(in, to) : 0;
		insn->loads = to_reg_field ? mask_of(in, to) & SCRATCH : 0;
		insn->stack_source = mask_of(in, from);
	}
}

static void describe_stack(const ZydisDecodedInstruction *in, struct pms_insn *insn)
{
	int base = plain_base(in);
	/* lea and nop access no memory, and `lock or $0, (%rsp)` is only a fence. */
	bool accesses = in->mnemonic != ZYDIS_MNEMONIC_LEA && in->mnemonic != ZYDIS_MNEMONIC_NOP &&
			in->mnemonic != ZYDIS_MNEMONIC_OR;

	if (accesses && (base == RSP || base == RBP)) {
		insn->touches = base == RSP ? PMS_BASE_SP : PMS_BASE_FP;
		insn->offset = in->raw.disp.value;
	}
	if (in->mnemonic == ZYDIS_MNEMONIC_PUSH)
		insn->grows = 8;
	else if (in->mnemonic == ZYDIS_MNEMONIC_POP && !insn->touches)
		insn->touches = PMS_BASE_SP;
	else if (in->mnemonic == ZYDIS_MNEMONIC_SUB && in->raw.imm[0].size &&
		 rm_register(in) == RSP)
		insn->grows = in->raw.imm[0].value.s;
	else if (in->mnemonic == ZYDIS_MNEMONIC_MOV)
		describe_move(in, insn);
	else if (in->mnemonic == ZYDIS_MNEMONIC_LEA && base == RSP)
		insn->stack_copy = 1U << reg_field(in) & ~(1U << RSP);
}

static enum pms_flow flow_of(const ZydisDecodedInstruction *in)
{
	switch (in->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return PMS_FLOW_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return PMS_FLOW_JUMP;
	case ZYDIS_MNEMONIC_RET:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
		return PMS_FLOW_END;
	default:
		return in->raw.imm[0].is_relative ? PMS_FLOW_BRANCH : PMS_FLOW_NEXT;
	}
}

void pms_x86_describe(const ZydisDecodedInstruction *in, uint64_t address, struct pms_insn *insn)
{
	uint64_t next = address + in->length;

	*insn = (struct pms_insn){
		.length = in->length,
		.flow = flow_of(in),
		.padding =
			in->mnemonic == ZYDIS_MNEMONIC_NOP || in->mnemonic == ZYDIS_MNEMONIC_INT3,
		.landing_pad = in->mnemonic == ZYDIS_MNEMONIC_ENDBR64,
	};
	if (in->raw.imm[0].is_relative)
		insn->target = next + in->raw.imm[0].value.s;
	else
		insn->indirect = insn->flow == PMS_FLOW_CALL || insn->flow == PMS_FLOW_JUMP;

	if (pms_x86_rip_relative(in))
		insn->data = next + in->raw.disp.value;
	else if (in->raw.disp.size == 32 && in->raw.modrm.mod == MOD_NO_OFFSET)
		insn->data = in->raw.disp.value; /* table(,%reg,8) in a non-PIE program */
	describe_stack(in, insn);
}

bool pms_arch_decode(const uint8_t *code, size_t size, uint64_t address, struct pms_insn *insn)
{
	ZydisDecodedInstruction decoded;

	if (!pms_x86_decode(code, size, &decoded))
		return false;
	pms_x86_describe(&decoded, address, insn);
	return true;
}

static bool is_part_of(ZydisRegister part, ZydisRegister whole)
{
	return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part) == whole;
}

/*
 * Whether `reg` is called, and not otherwise read, before it is next written. Reads the code in
 * address order: to its end for a callee-saved register, or else to the first branch or call.
 */
static bool register_only_called(const uint8_t *code, size_t size, ZydisRegister reg,
				 bool callee_saved)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction in;
	bool called = false;

	for (size_t at = 0; at < size; at += in.length) {
		bool transfers, overwritten = false;

		if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(decoder(true), code + at, size - at, &in,
							 operands)))
			return false;
		transfers = in.mnemonic == ZYDIS_MNEMONIC_CALL || in.mnemonic == ZYDIS_MNEMONIC_JMP;
		for (const ZydisDecodedOperand *o = operands; o < operands + in.operand_count;
		     o++) {
			if (o->type == ZYDIS_OPERAND_TYPE_MEMORY &&
			    (is_part_of(o->mem.base, reg) || is_part_of(o->mem.index, reg)))
				return false;
			if (o->type != ZYDIS_OPERAND_TYPE_REGISTER ||
			    !is_part_of(o->reg.value, reg))
				continue;
			if (transfers)
				called = true;
			else if (o->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
				return false;
			else
				overwritten = true;
		}
		if (overwritten || (!callee_saved && flow_of(&in) != PMS_FLOW_NEXT))
			break;
	}
	return called;
}

bool pms_arch_reference_only_calls(const uint8_t *code, size_t at, size_t size)
{
	int number;

	if (at < 2 || at + 4 > size)
		return false;
	/* call *entry(%rip), or jmp *entry(%rip) */
	if (code[at - 2] == 0xff)
		return code[at - 1] == 0x15 || code[at - 1] == 0x25;
	/* mov entry(%rip), %reg: clang loads an entry once, ahead of a loop that calls it. */
	if (at < 3 || (code[at - 3] & 0xfb) != 0x48 || code[at - 2] != 0x8b)
		return false;
	number = (code[at - 1] >> 3 & 7) | (code[at - 3] & 4) << 1;
	return register_only_called(code + at + 4, size - at - 4, ZYDIS_REGISTER_RAX + number,
				    number == RBX || number == RBP || number >= R12);
}
