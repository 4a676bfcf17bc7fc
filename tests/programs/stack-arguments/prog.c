#include <stdio.h>

#include "case.h"

struct record {
	long fields[100];
};

OPAQUE long weigh(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
		  long k)
{
	return a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h + 19 * i + 23 * j +
	       29 * k;
}

OPAQUE long checksum(struct record record, long seed)
{
	for (int i = 0; i < 100; i++)
		seed = (seed * 31 + record.fields[i]) % 1000003;
	return seed;
}

int main(void)
{
	struct record record;
	for (long n = 1; n <= 5; n++) {
		for (int i = 0; i < 100; i++)
			record.fields[i] = n * i;
		printf("%ld %ld\n", weigh(n, 2, 3, 4, 5, 6, n + 7, 8, 9, 10, n * 11),
		       checksum(record, n));
	}
	return 0;
}
