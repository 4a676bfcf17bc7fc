#include <csignal>
#include <cstdio>

#include "case.h"

static const int *volatile nowhere;
static volatile int zero;

extern "C" OPAQUE int load(const int *pointer)
{
	return *pointer * 1000 + 1;
}

extern "C" OPAQUE int counted(const int *pointer)
{
	return *pointer * 2000 + 1;
}

extern "C" OPAQUE int divide(int dividend, int divisor)
{
	return dividend / divisor + 1000;
}

extern "C" OPAQUE int catch_own(const int *pointer)
{
	try {
		return *pointer * 3000 + 1;
	} catch (int number) {
		return -number;
	}
}

template <typename Call> static void attempt(Call call)
{
	try {
		std::printf("%d\n", call());
	} catch (int number) {
		std::printf("caught signal %d\n", number);
	}
}

int main()
{
	struct sigaction action = {};

	action.sa_handler = [](int number) { throw number; };
	action.sa_flags = SA_NODEFER;
	sigaction(SIGSEGV, &action, nullptr);
	sigaction(SIGFPE, &action, nullptr);
	for (int i = 0; i < 6; i++) {
		const int *pointer = i % 2 ? &i : nowhere;

		attempt([&] { return load(pointer); });
		attempt([&] { return counted(pointer); });
		attempt([&] { return divide(7, i % 2 + zero); });
		attempt([&] { return catch_own(pointer); });
	}
	return 0;
}
