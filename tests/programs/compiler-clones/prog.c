#include <stdio.h>

#include "case.h"

struct box {
	long width, height, unused[8];
};

static __attribute__((noinline)) long area(const struct box *box)
{
	return box->width * box->height * 1000;
}

static __attribute__((noinline)) long power(long base, int exponent)
{
	long result = 1;
	while (exponent--)
		result = result * base % 1000003;
	return result;
}

OPAQUE __attribute__((cold)) void complain(long n)
{
	printf("odd value %ld\n", n);
}

OPAQUE long validate(long n)
{
	if (n % 5 == 0) {
		complain(n);
		n = -n;
		complain(n);
	}
	return n * 3;
}

int main(void)
{
	for (long i = 1; i <= 20; i++) {
		struct box box = {i, validate(i), {0}};
		printf("%ld %ld\n", area(&box), power(i, 37));
	}
	return 0;
}
