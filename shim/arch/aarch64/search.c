/* Searches of A64 code for branches, references and jump tables. */
#include "arch/aarch64/encoding.h"

#define SWITCH_LENGTH 12 /* instructions from the check of an index to the jump */

PMS_INLINE void report(const struct pms_search *search, size_t from, uint64_t to)
{
	if (pms_unlikely(to - search->low < search->high - search->low))
		search->found(search->context, search->address + from, to);
}

/* Instructions are aligned words, so this one pass finds the short branches too. */
void pms_arch_find_long_branches(const struct pms_search *search)
{
	for (size_t at = -search->address & 3; at + 4 <= search->size; at += 4) {
		uint32_t word = a64_word(search->code + at);

		if ((word & 0x1c000000) == 0x14000000 && a64_branch_width(word))
			report(search, at, a64_target(word, search->address + at));
	}
}

void pms_arch_find_short_branches(const struct pms_search *search)
{
	(void)search;
}

/* A load is paired with the last adrp to its base register, however far back that is. */
void pms_arch_find_references(const struct pms_search *search)
{
	uint64_t pages[32] = {0};

	for (size_t at = -search->address & 3; at + 4 <= search->size; at += 4) {
		uint32_t word = a64_word(search->code + at);

		if (A64_IS_ADRP(word))
			pages[A64_RD(word)] = a64_target(word, search->address + at);
		else if (A64_IS_LDR_IMMEDIATE(word) && pages[A64_RN(word)])
			report(search, at, pages[A64_RN(word)] + 8 * A64_IMMEDIATE(word));
		else if (A64_IS_LITERAL_LOAD(word))
			report(search, at, a64_target(word, search->address + at));
	}
}

/* mov x16, reg: under BTI, a tail call goes through x16 or x17. */
static bool is_copy_for_jump(uint32_t word, unsigned reg)
{
	return (word & 0xffe0fffe) == 0xaa0003f0 && A64_RM(word) == reg;
}

bool pms_arch_reference_only_calls(const uint8_t *code, size_t at, size_t size)
{
	unsigned reg = at + 4 <= size ? A64_RD(a64_word(code + at)) : A64_SP;
	bool called = false;

	while ((at += 4) + 4 <= size) {
		uint32_t word = a64_word(code + at);
		struct pms_a64_uses uses = pms_a64_uses(word);
		bool callee_saved = reg > A64_SHADOW_SP;

		if (is_copy_for_jump(word, reg) && !callee_saved) {
			reg = A64_RD(word);
			continue;
		}
		if (uses.reads >> reg & 1 && !A64_IS_BY_REGISTER(word))
			return false;
		called |= uses.reads >> reg & 1;
		if (uses.writes >> reg & 1 ||
		    (!callee_saved && pms_a64_flow(word) != PMS_FLOW_NEXT))
			break;
	}
	return called;
}

/*
 * Both compilers end a switch like this, in some order, and with a width of 1, 2 or 4 bytes:
 *
 *   cmp   index, #last
 *   adrp  table; add table
 *   ldrb  offset, [table, index]
 *   adr   base
 *   add   to, base, offset, sxtb #2      (gcc; clang has lsl #2)
 *   br    to
 */
bool pms_arch_find_table(const uint8_t *code, size_t at, uint64_t address, struct pms_table *table)
{
	unsigned base = A64_SP;

	*table = (struct pms_table){.scale = 4};
	for (size_t back = 4; back <= at && back / 4 <= SWITCH_LENGTH; back += 4) {
		uint32_t word = a64_word(code + at - back);
		struct pms_insn insn;

		if (!table->width && (word & 0x3f600c00) == 0x38600800) { /* a load by index */
			table->width = 1U << a64_field(word, 30, 2);
			base = A64_RN(word);
		} else if ((word & 0xffe09c00) == 0x8b208800) { /* add ..., sxt #2 */
			table->is_signed = true;
		} else if (!table->origin && A64_IS_ADR(word)) {
			table->origin = a64_target(word, address - back);
		} else if (!table->count && (word & 0x7fc0001f) == 0x7100001f) { /* cmp */
			table->count = A64_IMMEDIATE(word) + 1;
		} else if (!table->address && A64_IS_ADRP(word) && A64_RD(word) == base &&
			   pms_arch_decode(code + at - back, back, address - back, &insn)) {
			table->address = insn.data;
		}
	}
	return table->address && table->origin && table->width <= 4;
}
