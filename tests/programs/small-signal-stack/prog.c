#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "case.h"

enum { LARGE = 65536, SPARE = 2048 };
static char *volatile handler_frame;
static volatile int sum;

OPAQUE int record(int n)
{
	return n * 1000 + 1;
}

static void measure(int number)
{
	(void)number;
	handler_frame = __builtin_frame_address(0);
}

static void handle(int number)
{
	sum += record(number);
}

int main(void)
{
	/* The stack ends at a guard page. The size of a signal frame depends on the CPU: measure
	 * it. */
	long page = sysconf(_SC_PAGESIZE);
	char *guard = mmap(NULL, page + LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	stack_t stack = {.ss_sp = guard + page, .ss_size = LARGE};
	mprotect(guard, page, PROT_NONE);
	sigaltstack(&stack, NULL);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = measure, .sa_flags = SA_ONSTACK},
		  NULL);
	raise(SIGUSR1);

	stack.ss_size = guard + page + LARGE - handler_frame + SPARE;
	while (sigaltstack(&stack, NULL) != 0)
		stack.ss_size += 256;
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
	for (int i = 0; i < 20; i++)
		raise(SIGUSR1);
	printf("%d\n", sum);
	return 0;
}
