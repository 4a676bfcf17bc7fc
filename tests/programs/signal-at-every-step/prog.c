#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "case.h"
#include "step.h"

enum { HANDLER_CALLS = 20000 };
static void *caller_of_main;
static volatile int handler_calls, cut_stacks;

OPAQUE int in_handler(int n)
{
	return n % HANDLER_CALLS + 1;
}

OPAQUE long inner(long n)
{
	return n * 1000 + 1;
}

long relayed(long n, long (*callee)(long));
DISPATCHER(relayed);

OPAQUE long outer(long n, const char *text)
{
	return inner(n) + relayed(n, inner) + (long)strlen(text);
}

/* Generated stubs belong to no module, and have no unwind tables. */
static void on_step(int number, siginfo_t *info, void *context)
{
	void *frames[64];
	int depth = backtrace(frames, 64);
	Dl_info module;

	(void)context;
	(void)number;
	/* libunwind on arm64 gives each address less one. */
	while (depth > 0 && (size_t)((char *)caller_of_main - (char *)frames[depth - 1]) > 1)
		depth--;
	cut_stacks += depth == 0 && dladdr(info->si_addr, &module);
	if (handler_calls < HANDLER_CALLS)
		handler_calls = in_handler(handler_calls);
}

int main(void)
{
	void *frame;
	long sum;

	backtrace(&frame, 1);
	caller_of_main = __builtin_return_address(0);
	sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO},
		  NULL);
	sum = outer(0, "warm");
#ifdef ONE_CALL
	start_stepping();
	sum += inner(0);
	stop_stepping();
#else
	for (int i = 0; i < 3; i++) {
		if (i < BY_ARCH(3, 1)) /* a step is slow under QEMU */
			start_stepping();
		sum += outer(i, "text");
		if (i < BY_ARCH(3, 1))
			stop_stepping();
	}
#endif
	while (handler_calls < HANDLER_CALLS)
		handler_calls = in_handler(handler_calls);
#ifdef MAY_CUT
	cut_stacks = 0;
#endif
	printf("sum %ld, cut stacks %d\n", sum, cut_stacks);
	return 0;
}
