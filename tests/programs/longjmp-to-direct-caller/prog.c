#include <setjmp.h>
#include <stdio.h>

#include "case.h"

static jmp_buf back;

OPAQUE int dive(int depth) /* NOLINT(misc-no-recursion) */
{
	if (depth == 0)
		longjmp(back, 1);
	if (depth == 1 && setjmp(back))
		return 1;
	return dive(depth - 1) + 1;
}

int main(void)
{
	int sum = 0;

	for (int round = 0; round < 200; round++)
		sum += dive(1 + round % 100);
	printf("%d\n", sum);
	return 0;
}
