/*
 * Encodes the A64 instructions that a stub needs. Each function returns one instruction. `from` is
 * where it will run, and `to` is an absolute address that the caller knows to be in reach.
 * Registers are numbers. Context: any.
 */
#pragma once

#include "arch/aarch64/encoding.h"

/* Whether a `b` at `from` can reach `to`. */
static inline bool a64_b_reaches(uintptr_t from, uintptr_t to)
{
	return pms_within(to, from - 128 * PMS_MIB, 256 * PMS_MIB);
}

/* The distance in instructions, cut to a field of `width` bits. */
static inline uint32_t a64_offset_field(uintptr_t from, uintptr_t to, unsigned width)
{
	return a64_field((to - from) / 4, 0, width);
}

/* b to */
static inline uint32_t a64_b(uintptr_t from, uintptr_t to)
{
	return 0x14000000U | a64_offset_field(from, to, 26);
}

/* br reg */
static inline uint32_t a64_br(unsigned reg)
{
	return 0xd61f0000U | reg << 5;
}

/* ret reg */
static inline uint32_t a64_ret(unsigned reg)
{
	return 0xd65f0000U | reg << 5;
}

/* mov destination, source */
static inline uint32_t a64_mov(unsigned destination, unsigned source)
{
	return 0xaa0003e0U | source << 16 | destination;
}

/* ldr reg, to */
static inline uint32_t a64_ldr_literal(unsigned reg, uintptr_t from, uintptr_t to)
{
	return 0x58000000U | a64_offset_field(from, to, 19) << 5 | reg;
}

/* autiasp for a paciasp, and autibsp for a pacibsp */
static inline uint32_t a64_aut_for(uint32_t pac)
{
	return pac | 0x80;
}

/* The same b.cond, cbz, cbnz, tbz or tbnz, with another destination. */
static inline uint32_t a64_retarget(uint32_t branch, uintptr_t from, uintptr_t to)
{
	unsigned width = a64_branch_width(branch);

	return (branch & ~(((1U << width) - 1) << 5)) | a64_offset_field(from, to, width) << 5;
}

/* The same load as a pc-relative one, but from the address in `base`. */
static inline uint32_t a64_load_through(uint32_t literal_load, unsigned base)
{
	/* By size: ldr w, ldr x, ldrsw and prfm; then ldr s, ldr d and ldr q. */
	static const uint32_t loads[2][4] = {{0xb9400000, 0xf9400000, 0xb9800000, 0xf9800000},
					     {0xbd400000, 0xfd400000, 0x3dc00000}};

	return loads[a64_field(literal_load, 26, 1)][literal_load >> 30] | base << 5 |
	       A64_RD(literal_load);
}
