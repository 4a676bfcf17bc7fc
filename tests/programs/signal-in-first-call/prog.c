#include <signal.h>
#include <stdio.h>

#include "case.h"
#include "step.h"

enum { HANDLER_CALLS = 100000 };
static volatile int handler_calls;

OPAQUE int in_handler(int key)
{
	return key + 1000;
}

OPAQUE int first(int n)
{
	return n * 1000 + 1;
}

OPAQUE int second(int n)
{
	return n * 1000 + 2;
}

static void on_step(int number)
{
	(void)number;
	if (handler_calls < HANDLER_CALLS)
		in_handler(handler_calls++ % 500);
}

int main(void)
{
	int sum;

	signal(SIGTRAP, on_step);
	start_stepping();
	sum = first(1) + second(2);
	stop_stepping();
	while (handler_calls < HANDLER_CALLS)
		on_step(0);
	printf("%d\n", sum + second(3));
	return 0;
}
