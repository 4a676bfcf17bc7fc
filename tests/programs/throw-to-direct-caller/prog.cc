#include <cstdio>

#include "case.h"

extern "C" OPAQUE long check(long n)
{
	if (n % 4 == 0)
		throw n;
	return n * 5;
}

// Two try blocks: the return address decides which handler runs.
extern "C" OPAQUE long attempt(long a, long b, long c)
{
	long result;
	try {
		result = check(a);
	} catch (long n) {
		result = n + b;
	}
	try {
		result += check(a + 1);
	} catch (long n) {
		result -= n * c;
	}
	return result + a + b + c;
}

int main()
{
	for (long i = 0; i < 20; i++)
		std::printf("%ld\n", attempt(i, i * 7, i + 3));
}
