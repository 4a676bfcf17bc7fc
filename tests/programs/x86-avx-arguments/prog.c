#include <stdio.h>

#include "case.h"

typedef double vector __attribute__((vector_size(32)));

OPAQUE vector combine(vector a, vector b, vector c, vector d, vector e, vector f, vector g,
		      vector h)
{
	return a * b + c * d + e * f + g * h;
}

int main(void)
{
	for (int i = 1; i <= 5; i++) {
		vector v = {i, i + 0.5, i * 3, i * 7};
		vector sum = combine(v, v + 1, v + 2, v + 3, v + 4, v + 5, v + 6, v + 7);
		printf("%g %g %g %g\n", sum[0], sum[1], sum[2], sum[3]);
	}
	return 0;
}
