#include <stdio.h>
#include <ucontext.h>

#include "case.h"

static ucontext_t scheduler, tasks[3];
static char stacks[3][65536];

OPAQUE int yield(int id)
{
	return swapcontext(&tasks[id], &scheduler) + id;
}

OPAQUE int resume(int id)
{
	return swapcontext(&scheduler, &tasks[id]) + id;
}

OPAQUE void announce(int id)
{
	printf("task %d yields\n", id);
}

OPAQUE int take_turn(int id, int n)
{
	announce(id);
	return yield(id) * 100 + n;
}

static void task(int id)
{
	for (int n = 0; n < 10; n++)
		printf("task %d: %d\n", id, take_turn(id, n));
}

int main(void)
{
	int sum = 0;
	for (int id = 0; id < 3; id++) {
		getcontext(&tasks[id]);
		tasks[id].uc_stack = (stack_t){.ss_sp = stacks[id], .ss_size = sizeof stacks[id]};
		tasks[id].uc_link = &scheduler;
		makecontext(&tasks[id], (void (*)(void))task, 1, id);
	}
	for (int turn = 0; turn < 33; turn++)
		sum += resume(turn % 3);
	printf("sum %d\n", sum);
	return 0;
}
