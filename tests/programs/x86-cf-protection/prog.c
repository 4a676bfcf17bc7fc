#include <stdio.h>
#include <unistd.h>

#include "case.h"

OPAQUE int add(int a, int b)
{
	return a * 1000 + b;
}

/* Becomes a jump table behind a notrack jump. */
OPAQUE int choose(int a, int b)
{
	switch (a % 6) {
	case 0:
		return b * 3;
	case 1:
		return b - a;
	case 2:
		return b << 4;
	case 3:
		return b ^ 85;
	case 4:
		return b / 3;
	case 5:
		return b * b;
	}
	return 0;
}

int main(void)
{
	int (*volatile table[])(int, int) = {add, choose};
	for (int i = 0; i < 12; i++)
		printf("%d %d %d\n", table[0](i, 9), table[1](i, 9), getppid() >= 0);
	return 0;
}
