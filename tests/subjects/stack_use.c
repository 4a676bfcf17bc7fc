/* Prints how many bytes of stack a thread's first call takes, and then a later one. */
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#include "case.h"

enum { PAINT = 0xa5 };
/* No larger, because the simulator single-steps through the loop that searches it. */
static unsigned char stack[8192];

OPAQUE int work(int n)
{
	return n * 1000 + 1;
}

static void call_work(void)
{
	work(1);
	__asm__ volatile("");
}

static size_t stack_used(void)
{
	ucontext_t home, away;
	size_t untouched = 0;

	memset(stack, PAINT, sizeof(stack));
	getcontext(&away);
	away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
	away.uc_link = &home;
	makecontext(&away, call_work, 0);
	swapcontext(&home, &away);
	while (stack[untouched] == PAINT)
		untouched++;
	return sizeof(stack) - untouched;
}

int main(void)
{
	size_t first = stack_used();

	printf("%zu %zu\n", first, stack_used());
	return 0;
}
