#include <stdio.h>

#include "case.h"

/* Not noipa: the compiler has to see which registers this uses. */
static NOT_CLONED unsigned long scale(unsigned long n)
{
	return n * 1000 + 1;
}

OPAQUE void mix(unsigned long a, double x)
{
	unsigned long b = a + 1, c = a + 2, d = a + 3, e = a + 4, f = a + 5, g = a + 6;
	unsigned long h = a + 7, i = a + 8, j = a + 9, k = a + 10, l = a + 11;
	double y = x + 1, z = x + 2;
	for (int round = 0; round < 100; round++) {
		a += scale(l);
		b ^= a, c += b, d ^= c, e += d, f ^= e, g += f;
		h ^= g, i += h, j ^= i, k += j, l ^= k;
		x += 0.5, y += x, z += y;
	}
	printf("%lx %lx %lx %lx %lx %lx\n", a, b, c, d, e, f);
	printf("%lx %lx %lx %lx %lx %lx\n", g, h, i, j, k, l);
	printf("%a %a %a\n", x, y, z);
}

int main(void)
{
	mix(3, 0.25);
	return 0;
}
