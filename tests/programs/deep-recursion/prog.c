#include <stdio.h>

#include "case.h"

OPAQUE unsigned long descend(unsigned long depth)
{
	if (depth == 0)
		return 1;
	return descend(depth - 1) * 31 + depth;
}

int main(void)
{
	printf("%lu\n", descend(50000));
	printf("%lu\n", descend(10));
	return 0;
}
