#include <stdio.h>

#include "case.h"

OPAQUE void nothing(void)
{
}

OPAQUE int zero(void)
{
	return 0;
}

OPAQUE int same(int n)
{
	return n;
}

OPAQUE int neighbour(int n)
{
	return n * 77 + 5;
}

OPAQUE int longer(int n)
{
	return n * 1000 + 1;
}

int main(void)
{
	for (int i = 0; i < 10; i++) {
		nothing();
		printf("%d %d %d %d\n", zero(), same(i), neighbour(i), longer(i));
	}
	return 0;
}
