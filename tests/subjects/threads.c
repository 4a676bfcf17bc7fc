/*
 * threads live|churn|calls COUNT: that many threads at once, or in turn, or that many rounds in one
 * thread. Each calls ten functions once. Prints the resident size then, in KiB.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "case.h"

#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
#define DEFINE(n)                                                                                  \
	OPAQUE int work_##n(void)                                                                  \
	{                                                                                          \
		return 1000 + (n);                                                                 \
	}
#define CALL(n) work_##n();

EACH(DEFINE)

static pthread_barrier_t all_alive;

static void *run(void *barrier)
{
	EACH(CALL)
	pthread_setname_np(pthread_self(), "renamed");
	if (barrier) {
		pthread_barrier_wait(barrier);
		pthread_barrier_wait(barrier);
	}
	return NULL;
}

/* Exact, where VmRSS lags by a batch for each CPU. */
static void print_resident(void)
{
	FILE *file = fopen("/proc/self/smaps_rollup", "r");
	char line[128];

	while (file && fgets(line, sizeof(line), file))
		if (strncmp(line, "Rss:", 4) == 0)
			printf("%ld\n", strtol(line + 4, NULL, 10));
}

static int run_together(long count)
{
	static pthread_t threads[4096];

	pthread_barrier_init(&all_alive, NULL, count + 1);
	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, run, &all_alive) != 0)
			return 1;
	pthread_barrier_wait(&all_alive);
	print_resident();
	pthread_barrier_wait(&all_alive);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	pthread_t thread;

	if (count && strcmp(argv[1], "live") == 0)
		return run_together(count);
	for (long i = 0; i < count; i++) {
		if (strcmp(argv[1], "calls") == 0) {
			EACH(CALL)
		} else if (pthread_create(&thread, NULL, run, NULL) || pthread_join(thread, NULL)) {
			return 1;
		}
	}
	print_resident();
	return 0;
}
