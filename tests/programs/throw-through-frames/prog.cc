#include <cstdio>
#include <stdexcept>

#include "case.h"

static int destroyed;
struct Guard {
	~Guard()
	{
		destroyed++;
	}
};

extern "C" OPAQUE int inner(int n)
{
	if (n % 3 == 0)
		throw std::runtime_error("a multiple of three");
	return n;
}

extern "C" OPAQUE int middle(int n)
{
	Guard guard;
	return inner(n + 1) * n;
}

extern "C" OPAQUE int outer(int n)
{
	Guard guard;
	return middle(n + 1) + n;
}

int main()
{
	int sum = 0, caught = 0;
	for (int i = 0; i < 30; i++) {
		try {
			sum += outer(i);
		} catch (const std::runtime_error &) {
			caught++;
		}
	}
	std::printf("sum %d, caught %d, destroyed %d\n", sum, caught, destroyed);
}
