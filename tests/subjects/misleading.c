/* Small programs whose figures are easy to misread. The argument names one. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "case.h"

static volatile int sink, steps;
static int row_us = 200;

/* The low half of the pointer is negative as an int. */
OPAQUE void *next_row(void)
{
	usleep(row_us);
	return (void *)0x7f0080000000;
}

OPAQUE void query(void)
{
	for (int i = 0; i < 50; i++)
		sink += next_row() != NULL;
}

OPAQUE void batch(int items)
{
	sink += usleep(items * 10);
}

OPAQUE void descend(int depth)
{
	usleep(2000);
	if (depth)
		descend(depth - 1);
	sink++;
}

OPAQUE void fetch(int misses)
{
	if (misses)
		usleep(2000);
	sink++;
}

OPAQUE void caller(void)
{
	for (int i = 0; i < 100020; i++)
		fetch(i >= 100000);
}

OPAQUE void tiny(void)
{
	sink++;
}

OPAQUE void step(void)
{
	steps++;
}

OPAQUE void *loop(void *unused)
{
	while (!sink) {
		usleep(2000);
		step();
	}
	return unused;
}

static void leave_a_loop_running(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, loop, NULL);
	while (steps < 10)
		usleep(1000);
}

OPAQUE void warm_up(int call)
{
	if (!call)
		usleep(50000);
	sink++;
}

int main(int count, char **words)
{
	const char *name = count > 1 ? words[1] : "";

	if (strcmp(name, "nap") == 0)
		row_us = 10000;
	if (strcmp(name, "idle") == 0 || strcmp(name, "nap") == 0)
		query();
	for (int i = 0; i < 20 && strcmp(name, "batches") == 0; i++)
		batch(10);
	if (strcmp(name, "recursion") == 0)
		descend(5);
	if (strcmp(name, "late") == 0)
		caller();
	if (strcmp(name, "loop") == 0)
		leave_a_loop_running();
	for (int i = 0; i < 20000 && strcmp(name, "first") == 0; i++)
		warm_up(i);
	for (int i = strcmp(name, "tiny") == 0 ? 1000000 : 0; i > 0; i--)
		tiny();
	return 0;
}
