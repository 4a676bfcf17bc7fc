/*
 * The few A64 encodings that hooking has to recognize. Every instruction is one word, and those
 * that depend on their own address are a closed set, so no disassembler has to live in the program.
 */
#pragma once

#include "arch/arch.h"

enum { A64_IP0 = 16, A64_IP1 = 17, A64_SHADOW_SP = 18, A64_FP = 29, A64_LINK = 30, A64_SP = 31 };

#define A64_NOP 0xd503201fU
#define A64_XPACLRI 0xd50320ffU

#define A64_IS_B(word) (((word)&0xfc000000) == 0x14000000)
#define A64_IS_BL(word) (((word)&0xfc000000) == 0x94000000)
#define A64_IS_B_COND(word) (((word)&0xff000000) == 0x54000000)
#define A64_IS_CBZ(word) (((word)&0x7e000000) == 0x34000000) /* or cbnz */
#define A64_IS_TBZ(word) (((word)&0x7e000000) == 0x36000000) /* or tbnz */
#define A64_IS_ADR(word) (((word)&0x9f000000) == 0x10000000)
#define A64_IS_ADRP(word) (((word)&0x9f000000) == 0x90000000)
#define A64_IS_LITERAL_LOAD(word) (((word)&0x3b000000) == 0x18000000)
#define A64_IS_BY_REGISTER(word) (((word)&0xfe000000) == 0xd6000000) /* br, blr, ret... */
#define A64_IS_ADD_IMMEDIATE(word) (((word)&0xffc00000) == 0x91000000)
#define A64_IS_LDR_IMMEDIATE(word) (((word)&0xffc00000) == 0xf9400000)
#define A64_IS_BTI(word) (((word)&0xffffff3f) == 0xd503241f)
#define A64_IS_PACIXSP(word) (((word)&0xffffffbf) == 0xd503233f) /* paciasp, pacibsp */
#define A64_IS_BRK(word) (((word)&0xffe0001f) == 0xd4200000)
#define A64_IS_SVC(word) (((word)&0xffe0001f) == 0xd4000001)
#define A64_IS_MOVPRFX(word)                                                                       \
	(((word)&0xfffffc00) == 0x0420bc00 || ((word)&0xff3ee000) == 0x04102000)
#define A64_IS_COPY_OR_SET(word) (((word)&0x3b200c00) == 0x19000400)	/* cpyp, setp... */
#define A64_IS_COMPARE_BRANCH(word) (((word)&0x7e000000) == 0x74000000) /* FEAT_CMPBR */
/* FEAT_PAuth_LR, whose signatures include the address of the instruction that signs. */
#define A64_IS_PAUTH_LR(word)                                                                      \
	(((word)&0xffc0001f) == 0x5500001f || ((word)&0xfffffbff) == 0xdac1a3fe ||                 \
	 (word) == 0xd50324ff)

PMS_INLINE uint32_t a64_word(const uint8_t *code)
{
	uint32_t word;

	__builtin_memcpy(&word, code, sizeof(word));
	return word;
}

PMS_INLINE uint32_t a64_field(uint32_t word, unsigned lowest, unsigned width)
{
	return word >> lowest & ((1U << width) - 1);
}

PMS_INLINE int64_t a64_signed_field(uint32_t word, unsigned lowest, unsigned width)
{
	return (int32_t)(word << (32 - lowest - width)) >> (32 - width);
}

#define A64_RD(word) a64_field(word, 0, 5)
#define A64_RN(word) a64_field(word, 5, 5)
#define A64_RA(word) a64_field(word, 10, 5)
#define A64_RM(word) a64_field(word, 16, 5)
#define A64_IMMEDIATE(word) a64_field(word, 10, 12)

/* The width of the offset in a direct branch or call, or 0 for any other instruction. */
PMS_INLINE unsigned a64_branch_width(uint32_t word)
{
	if (A64_IS_B(word) || A64_IS_BL(word))
		return 26;
	if (A64_IS_B_COND(word) || A64_IS_CBZ(word))
		return 19;
	return A64_IS_TBZ(word) ? 14 : 0;
}

/* What a direct branch, adr, adrp or literal load at `address` names. */
PMS_INLINE uint64_t a64_target(uint32_t word, uint64_t address)
{
	unsigned width = a64_branch_width(word);
	int64_t offset = 4 * a64_signed_field(word, width == 26 ? 0 : 5, width ? width : 19);

	if (A64_IS_ADRP(word))
		return pms_round_down(address, 4096) + (offset + a64_field(word, 29, 2)) * 4096;
	return address + offset + (A64_IS_ADR(word) ? a64_field(word, 29, 2) : 0);
}

/* Masks of general registers, with bit n for xn. Ignore bit 31, which may be sp or xzr. */
struct pms_a64_uses {
	uint32_t reads, writes;
};

/* Covers explicit operands only, so not the x30 that a call writes. SVE is not decoded. */
struct pms_a64_uses pms_a64_uses(uint32_t word);
enum pms_flow pms_a64_flow(uint32_t word);
