#include <setjmp.h>
#include <stdio.h>

#include "case.h"

static jmp_buf back;

OPAQUE long factorial(long n)
{
	return n > 1 ? n * factorial(n - 1) : 1;
}

OPAQUE long risky(long n)
{
	if (n < 0)
		longjmp(back, 1);
	return factorial(5) + n;
}

OPAQUE void deeper(void)
{
	for (int i = 0; i < 10; i++)
		printf("%ld\n", risky(i));
}

int main(void)
{
	if (!setjmp(back))
		risky(-1);
	deeper();
	return 0;
}
