/* work() runs about 200 instructions, and EXTRA more. PADDING moves every function. */
#include "../pmu/control.h"

#ifndef EXTRA
#define EXTRA 0
#endif
#ifndef PADDING
#define PADDING 1
#endif

#define OPAQUE __attribute__((noinline, weak))
#define NOPS(count) __asm__ volatile(".rept %c0\n nop\n .endr" : : "i"(count))

OPAQUE void padding(void)
{
	NOPS(PADDING);
}

OPAQUE void work(void)
{
	NOPS(199 + EXTRA);
}

OPAQUE void other(void)
{
	NOPS(50);
}

int main(void)
{
	for (int i = 0; i < 10; i++) {
		work();
		other();
	}
	/* What follows need not be stepped through. */
	sim_order(SIM_OFF_PMU);
	return 0;
}
