/* The registers that a sample carries, in the order in which perf writes them. */
#pragma once

#include <stdint.h>

#ifdef __x86_64__
/* ax, bx, cx, dx, si, di, bp, sp, ip and r8 to r15. */
#define REGISTER_MASK 0xff01ffULL
enum { REGISTER_FP = 6, REGISTER_SP, REGISTER_IP, REGISTER_COUNT = 17 };
/* The place of the link register, or -1 if there is none. */
#define REGISTER_LINK (-1)

/* The place in a sample of the register with this number, which libunwind takes from DWARF. */
static inline int register_place(int number)
{
	static const int places[REGISTER_COUNT] = {0,  3,  2,  1,  4,  5,  6,  7, 9,
						   10, 11, 12, 13, 14, 15, 16, 8};

	return places[number];
}
#else
/* x0 to x30, sp and pc. */
#define REGISTER_MASK 0x1ffffffffULL
enum { REGISTER_FP = 29, REGISTER_SP = 31, REGISTER_IP, REGISTER_COUNT };
#define REGISTER_LINK 30

static inline int register_place(int number)
{
	return number;
}
#endif

struct registers {
	uint64_t known; /* a bit for each value */
	uint64_t values[REGISTER_COUNT];
};

static inline void register_set(struct registers *registers, int place, uint64_t value)
{
	registers->values[place] = value;
	registers->known |= 1ULL << place;
}
