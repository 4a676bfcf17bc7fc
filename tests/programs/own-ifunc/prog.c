#include <stdio.h>

static long portable(long n)
{
	return n * 1000 + 1;
}

/* A compiler that knew the resolver's answer would call that function directly. */
static volatile int has_version = 1;

long (*choose(void))(long)
{
	return has_version ? portable : NULL;
}

long scale(long n) __attribute__((ifunc("choose")));

int main(void)
{
	for (int i = 0; i < 10; i++)
		printf("%ld\n", scale(i));
	return 0;
}
