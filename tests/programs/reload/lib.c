#include "case.h"

#ifndef FACTOR
#define FACTOR 1
#endif

static int loaded;

OPAQUE int scale(int n)
{
	return n * FACTOR * 1000 + loaded;
}

__attribute__((constructor)) static void load(void)
{
	loaded = scale(1);
}
