/*
 * Leaves that begin with a plain instruction, a landing pad and a paciasp. Each has a caller that
 * calls it 10,000 times, with 3 instructions of its own for each call.
 */
#include "case.h"

#define LEAF_AND_CALLER(kind, body)                                                                \
	void calls_##kind(void);                                                                   \
	FUNCTION(leaf_##kind, body "; ret");                                                       \
	FUNCTION(calls_##kind, "stp x29, x30, [sp, #-16]!; mov x29, sp; mov x0, #10000;"           \
			       "1: bl leaf_" #kind "; subs x0, x0, #1; b.ne 1b;"                   \
			       "ldp x29, x30, [sp], #16; ret")

LEAF_AND_CALLER(plain, "mov w3, w4");
LEAF_AND_CALLER(guarded, "hint 34; mov w3, w4");
LEAF_AND_CALLER(signed, "hint 25; mov w3, w4; hint 29");

int main(void)
{
	calls_plain();
	calls_guarded();
	calls_signed();
	return 0;
}
