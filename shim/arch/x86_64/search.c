/* Searches of raw x86-64 code for what might be branches and references. */
#include "arch/arch.h"

#define EACH_BYTE(value) (0x0101010101010101ULL * (value))

static uint64_t word_at(const uint8_t *code)
{
	uint64_t word;

	__builtin_memcpy(&word, code, sizeof(word));
	return word;
}

static int32_t offset_at(const uint8_t *code)
{
	int32_t offset;

	__builtin_memcpy(&offset, code, sizeof(offset));
	return offset;
}

/* Sets the top bit of exactly the bytes that are zero. */
static uint64_t zero_bytes(uint64_t word)
{
	return ~(((word & EACH_BYTE(0x7f)) + EACH_BYTE(0x7f)) | word) & EACH_BYTE(0x80);
}

PMS_INLINE void report(const struct pms_search *search, size_t from, size_t end, int32_t offset)
{
	uint64_t to = search->address + end + offset;

	if (pms_unlikely(to - search->low < search->high - search->low))
		search->found(search->context, search->address + from, to);
}

/*
 * A 32-bit offset follows e8 (call), e9 (jmp), or 0f 80 to 0f 8f (conditional). The main loop tests
 * eight bytes at a time; each of the last few bytes is reported untested.
 */
void pms_arch_find_long_branches(const struct pms_search *search)
{
	const uint8_t *code = search->code;
	size_t at = 0;

	if (search->size >= 5 && (code[0] & 0xfe) == 0xe8)
		report(search, 0, 5, offset_at(code + 1));
	for (at = 1; at + 12 <= search->size; at += 8) {
		uint64_t word = word_at(code + at), before = word_at(code + at - 1);
		uint64_t hits = zero_bytes((word & EACH_BYTE(0xfe)) ^ EACH_BYTE(0xe8)) |
				zero_bytes(((word & EACH_BYTE(0xf0)) ^ EACH_BYTE(0x80)) |
					   (before ^ EACH_BYTE(0x0f)));

		for (; hits; hits &= hits - 1) {
			size_t opcode = at + __builtin_ctzll(hits) / 8;

			report(search, opcode, opcode + 5, offset_at(code + opcode + 1));
		}
	}
	for (; at + 5 <= search->size; at++)
		report(search, at, at + 5, offset_at(code + at + 1));
}

/* An 8-bit offset follows eb (jmp), 70 to 7f (conditional), or e0 to e3 (loop, jrcxz). */
void pms_arch_find_short_branches(const struct pms_search *search)
{
	for (size_t at = 0; at + 2 <= search->size; at++) {
		uint8_t opcode = search->code[at];

		if (opcode == 0xeb || (opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0)
			report(search, at, at + 2, (int8_t)search->code[at + 1]);
	}
}

void pms_arch_find_references(const struct pms_search *search)
{
	/* The ModRM byte of a rip-relative operand is 00xxx101. */
	for (size_t at = 1; at + 4 <= search->size; at++)
		if ((search->code[at - 1] & 0xc7) == 0x05)
			report(search, at, at + 4, offset_at(search->code + at));
}

/* On x86-64 an operand names the table itself, so the planner finds it without help. */
bool pms_arch_find_table(const uint8_t *code, size_t at, uint64_t address, struct pms_table *table)
{
	(void)code;
	(void)at;
	(void)address;
	(void)table;
	return false;
}
