/* Turns A64 instructions into what the planner needs to know of them. */
#include "arch/aarch64/encoding.h"

#define CALLEE_SAVED 0x1ff80000U /* x19 to x28 */

#define BIT(reg) (1U << (reg))
#define PAIRED_WITHIN 8 /* instructions from an adrp to the one that completes its address */

const char *pms_arch_decoder_problem(void)
{
	return NULL;
}

uintptr_t pms_arch_decoder_address(void)
{
	return (uintptr_t)pms_arch_decode;
}

static struct pms_a64_uses immediate_uses(uint32_t word)
{
	enum { MOVE_WIDE = 5, BITFIELD, EXTRACT };
	struct pms_a64_uses uses = {.writes = BIT(A64_RD(word))};
	unsigned kind = a64_field(word, 23, 3);

	if (!A64_IS_ADR(word) && !A64_IS_ADRP(word) && kind != MOVE_WIDE)
		uses.reads = BIT(A64_RN(word));
	if (kind == EXTRACT && uses.reads)
		uses.reads |= BIT(A64_RM(word));
	return uses;
}

static struct pms_a64_uses register_uses(uint32_t word)
{
	bool one_source = (word & 0x5fe00000) == 0x5ac00000;
	bool three_sources = (word & 0x1f000000) == 0x1b000000;
	bool compares = (word & 0x1fe00000) == 0x1a400000;
	struct pms_a64_uses uses = {BIT(A64_RN(word)), compares ? 0 : BIT(A64_RD(word))};

	if (!one_source && !(compares && a64_field(word, 11, 1)))
		uses.reads |= BIT(A64_RM(word));
	if (three_sources)
		uses.reads |= BIT(A64_RA(word));
	return uses;
}

static bool is_memory_access(uint32_t word)
{
	return (word & 0x0a000000) == 0x08000000;
}

static struct pms_a64_uses memory_uses(uint32_t word)
{
	enum { ORDERED, UNSCALED, PAIR, SINGLE } kind = a64_field(word, 28, 2);
	bool indexed_or_atomic = kind == SINGLE && (word & 0x01200000) == 0x00200000;
	bool loads = a64_field(word, 22, kind == SINGLE || kind == UNSCALED ? 2 : 1);
	uint32_t data = BIT(A64_RD(word)) | (kind == PAIR ? BIT(A64_RA(word)) : 0);
	struct pms_a64_uses uses = {.reads = BIT(A64_RN(word))};

	if (a64_field(word, 26, 1))
		data = 0; /* vector registers */
	if (A64_IS_LITERAL_LOAD(word))
		return (struct pms_a64_uses){.writes = data};
	if (indexed_or_atomic)
		uses.reads |= BIT(A64_RM(word));
	if (loads || (indexed_or_atomic && a64_field(word, 10, 2) == 0))
		uses.writes = data;
	else
		uses.reads |= data;
	return uses;
}

/* Moves and conversions between general and vector registers. */
static struct pms_a64_uses transfer_uses(uint32_t word)
{
	struct pms_a64_uses in = {.reads = BIT(A64_RN(word))}, out = {.writes = BIT(A64_RD(word))};
	unsigned conversion = a64_field(word, 16, 3), copy = a64_field(word, 11, 4);

	if ((word & 0x5f20fc00) == 0x1e200000)
		return conversion == 2 || conversion == 3 || conversion == 7 ? in : out;
	if ((word & 0xbfe08400) == 0x0e000400 && copy & 1)
		return copy < 4 ? in : out;
	return (struct pms_a64_uses){0};
}

struct pms_a64_uses pms_a64_uses(uint32_t word)
{
	if ((word & 0x1c000000) == 0x10000000)
		return immediate_uses(word);
	if ((word & 0x0e000000) == 0x0a000000)
		return register_uses(word);
	if (is_memory_access(word))
		return memory_uses(word);
	if (A64_IS_CBZ(word) || A64_IS_TBZ(word) || (word & 0xfff00000) == 0xd5100000 /* msr */)
		return (struct pms_a64_uses){.reads = BIT(A64_RD(word))};
	if ((word & 0xfff00000) == 0xd5300000) /* mrs */
		return (struct pms_a64_uses){.writes = BIT(A64_RD(word))};
	if (A64_IS_BY_REGISTER(word))
		return (struct pms_a64_uses){.reads = BIT(A64_RN(word))};
	return transfer_uses(word);
}

enum pms_flow pms_a64_flow(uint32_t word)
{
	static const enum pms_flow by_register[8] = {PMS_FLOW_JUMP, PMS_FLOW_CALL, PMS_FLOW_END,
						     PMS_FLOW_END,  PMS_FLOW_END,  PMS_FLOW_END,
						     PMS_FLOW_END,  PMS_FLOW_END};

	if (A64_IS_BY_REGISTER(word))
		return by_register[a64_field(word, 21, 3)];
	if (a64_branch_width(word))
		return A64_IS_B(word)	 ? PMS_FLOW_JUMP
		       : A64_IS_BL(word) ? PMS_FLOW_CALL
					 : PMS_FLOW_BRANCH;
	if (word >> 16 == 0 /* udf */ || A64_IS_BRK(word))
		return PMS_FLOW_END;
	return PMS_FLOW_NEXT;
}

/* Saving, signing and restoring the return address do not count as reading or reusing it. */
static void describe_link(uint32_t word, struct pms_insn *insn)
{
	struct pms_a64_uses uses = pms_a64_uses(word);
	bool on_stack = is_memory_access(word) && !A64_IS_LITERAL_LOAD(word) &&
			(A64_RN(word) == A64_SP || A64_RN(word) == A64_SHADOW_SP);
	bool signs = (word & 0xffff8000) == 0xdac10000;

	insn->strips_link = word == A64_XPACLRI;
	if (signs || insn->flow == PMS_FLOW_END)
		return;
	insn->reads_link = uses.reads & BIT(A64_LINK) && !on_stack;
	insn->reuses_link = uses.writes & BIT(A64_LINK) && !(on_stack && uses.writes & BIT(A64_FP));
}

/* An adrp names only a page. The add or load that completes the address is usually close behind. */
static uint64_t complete_address(const uint8_t *code, size_t size, uint64_t page)
{
	unsigned reg = A64_RD(a64_word(code));

	for (size_t at = 4; at + 4 <= size && at / 4 <= PAIRED_WITHIN; at += 4) {
		uint32_t word = a64_word(code + at);

		if (A64_IS_ADD_IMMEDIATE(word) && A64_RN(word) == reg)
			return page + A64_IMMEDIATE(word);
		if (A64_IS_LDR_IMMEDIATE(word) && A64_RN(word) == reg)
			return page + 8 * A64_IMMEDIATE(word);
		if (pms_a64_uses(word).writes & BIT(reg))
			break;
	}
	return 0;
}

bool pms_arch_decode(const uint8_t *code, size_t size, uint64_t address, struct pms_insn *insn)
{
	uint32_t word;

	if (size < sizeof(word) || address % sizeof(word))
		return false;
	word = a64_word(code);
	*insn = (struct pms_insn){
		.length = sizeof(word),
		.flow = pms_a64_flow(word),
		.padding = word == A64_NOP,
		.landing_pad = A64_IS_BTI(word),
	};
	insn->indirect = A64_IS_BY_REGISTER(word) && insn->flow != PMS_FLOW_END;
	if (a64_branch_width(word))
		insn->target = a64_target(word, address);
	else if (A64_IS_ADRP(word))
		insn->data = complete_address(code, size, a64_target(word, address));
	else if (A64_IS_ADR(word) || A64_IS_LITERAL_LOAD(word))
		insn->data = a64_target(word, address);

	if (A64_IS_ADD_IMMEDIATE(word)) {
		unsigned to = A64_RD(word), from = A64_RN(word);

		insn->sets_frame = to == A64_FP && from == A64_SP;
		insn->sets_stack = to == A64_SP && from != A64_SP && from != A64_FP;
		insn->stack_copy = from == A64_SP ? 1U << to & CALLEE_SAVED : 0;
		insn->stack_source = 1U << from & CALLEE_SAVED;
	}
	describe_link(word, insn);
	return true;
}

unsigned pms_arch_patch_size(const uint8_t *code, size_t size)
{
	/* A paciasp stays in place as the landing pad, so the branch replaces what follows it. */
	return size >= 4 && A64_IS_PACIXSP(a64_word(code)) ? 8 : 4;
}
