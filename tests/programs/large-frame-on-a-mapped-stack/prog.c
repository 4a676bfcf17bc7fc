#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "case.h"

enum { STACK_SIZE = 1 << 20 };

OPAQUE int leaf(const char *text)
{
	return text[0] + text[1];
}

OPAQUE int wide(int number)
{
	char text[100000];

	snprintf(text, sizeof(text), "%d", number);
	return leaf(text) + 1;
}

OPAQUE int outer(int number)
{
	return wide(number) * 2;
}

static void run(void)
{
	int sum = 0;

	for (int i = 0; i < 100; i++)
		sum += outer(i);
	printf("%d\n", sum);
}

int main(void)
{
	ucontext_t back, mapped;

	getcontext(&mapped);
	mapped.uc_link = &back;
	mapped.uc_stack.ss_size = STACK_SIZE;
	mapped.uc_stack.ss_sp =
		mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	makecontext(&mapped, run, 0);
	return swapcontext(&back, &mapped);
}
