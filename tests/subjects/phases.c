/*
 * Calls `early` about once a millisecond for MS milliseconds, and then `late` as often. Before that
 * it runs WORKERS children, one by one, which each call `early` once. With `wait`, a thread blocks
 * in `late`, the program never ends, and SIGUSR1 runs the workers again.
 *
 *   phases MS WORKERS [wait]
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

OPAQUE int tick(int items)
{
	usleep(1000);
	return items;
}

OPAQUE int early(void)
{
	return tick(3) + 1;
}

OPAQUE void *late(void *blocks)
{
	while (blocks)
		pause();
	tick(0);
	return NULL;
}

static void run_workers(long count)
{
	while (count--) {
		if (fork() == 0)
			exit(!early());
		wait(NULL);
	}
	puts("started");
	fflush(stdout);
}

int main(int argc, char **argv)
{
	long rounds = strtol(argv[1], NULL, 10), workers = strtol(argv[2], NULL, 10);
	pthread_t thread;
	sigset_t wanted;
	int number;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGUSR1);
	sigprocmask(SIG_BLOCK, &wanted, NULL);
	if (argc > 3)
		pthread_create(&thread, NULL, late, argv);
	run_workers(workers);
	for (long i = 0; i < rounds; i++)
		early();
	for (long i = 0; i < rounds; i++)
		late(NULL);
	while (argc > 3 && sigwait(&wanted, &number) == 0)
		run_workers(workers);
	return 0;
}
