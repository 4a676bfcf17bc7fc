#include "case.h"

static int total;

OPAQUE int add_entry(int n)
{
	return total += n * 1000 + 1;
}

__attribute__((constructor)) static void load(void)
{
	for (int i = 0; i < 10; i++)
		add_entry(i);
}
