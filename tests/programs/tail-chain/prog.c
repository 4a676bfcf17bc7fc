#include <stdio.h>

#include "case.h"

long pong(long left, long sum);

OPAQUE long leaf(long value)
{
	return value * value % 7;
}

OPAQUE long ping(long left, long sum) /* NOLINT(misc-no-recursion) */
{
	return left ? pong(left, sum + leaf(left)) : sum;
}

OPAQUE long pong(long left, long sum) /* NOLINT(misc-no-recursion) */
{
	return ping(left - 1, sum * 3 % 1000003);
}

int main(void)
{
	printf("%ld\n", ping(50000, 0));
	return 0;
}
