#include "case.h"

extern "C" int dispatch(int n, int (*callee)(int));
DISPATCHER(dispatch);

extern "C" OPAQUE int refuse(int n)
{
	if (n % 2)
		throw n;
	return n;
}

extern "C" int add_entry(int count)
{
	int sum = 0;

	for (int i = 0; i < count; i++) {
		try {
			sum += dispatch(i, refuse);
		} catch (int n) {
			sum += 1000 * n;
		}
	}
	return sum;
}
