/* Seeded, so that a failure can be repeated. */
#pragma once

#include <stdint.h>

static inline uint64_t random_below(uint64_t limit)
{
	static uint64_t state = 0x2545f4914f6cdd1d;

	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return state % limit;
}
