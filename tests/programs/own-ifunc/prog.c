#include <stdio.h>

static long portable(long n)
{
	return n * 1000 + 1;
}

long (*choose(void))(long)
{
	return portable;
}

long scale(long n) __attribute__((ifunc("choose")));

int main(void)
{
	for (int i = 0; i < 10; i++)
		printf("%ld\n", scale(i));
	return 0;
}
