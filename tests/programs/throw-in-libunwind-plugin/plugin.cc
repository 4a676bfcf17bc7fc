#include <cstdio>

#include "case.h"

extern "C" long relayed(long n, long (*callee)(long));
DISPATCHER(relayed);

extern "C" OPAQUE long thrower(long n)
{
	throw n;
}

/* The innermost call throws to its caller, while those further out are open at the same call site.
 */
extern "C" OPAQUE long descend(int depth)
{
	if (depth == 0)
		return relayed(7, thrower) + 1;
	try {
		return descend(depth - 1) * 10 + depth;
	} catch (long n) {
		return n;
	}
}

extern "C" void run()
{
	long sum = 0;

	for (int i = 0; i < 100; i++)
		sum += descend(3);
	std::printf("%ld\n", sum);
}
