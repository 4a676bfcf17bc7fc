#include <setjmp.h>
#include <stdio.h>

#include "case.h"

static jmp_buf recover;
static volatile int jumps, returns;

OPAQUE void descend(int depth)
{
	if (depth == 0 && jumps >= 0)
		longjmp(recover, 1);
	if (depth > 0)
		descend(depth - 1);
	returns++;
}

OPAQUE int finish(int n)
{
	return n * 1000 + returns;
}

OPAQUE int protect(int rounds)
{
	if (setjmp(recover))
		jumps++;
	if (jumps < rounds)
		descend(3);
	return finish(jumps) + 1;
}

int main(void)
{
	printf("%d\n", protect(2000));
	return 0;
}
