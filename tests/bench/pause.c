/*
 * Eight threads call 100 functions, hooked_0 to hooked_99, and nap in between so that none waits
 * for a CPU. For each line of input, this prints the longest that any went without finishing a
 * round since the line before, in milliseconds.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define THREADS 8
#define NAP_US 200
#define TEN(X, tens)                                                                               \
	X(tens##0)                                                                                 \
	X(tens##1)                                                                                 \
	X(tens##2) X(tens##3) X(tens##4) X(tens##5) X(tens##6) X(tens##7) X(tens##8) X(tens##9)
#define HUNDRED(X)                                                                                 \
	TEN(X, )                                                                                   \
	TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4) TEN(X, 5) TEN(X, 6) TEN(X, 7) TEN(X, 8) TEN(X, 9)
/* Each has a page of its own, as functions that are picked from a large program do. */
#define DEFINE(n)                                                                                  \
	__attribute__((noinline, weak, aligned(4096))) int hooked_##n(void)                        \
	{                                                                                          \
		return 1000 + (n);                                                                 \
	}
#define CALL(n) hooked_##n();

HUNDRED(DEFINE)

static _Atomic double longest[THREADS];

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void *work(void *slot)
{
	_Atomic double *mine = slot;

	for (double before = now_ms(), after;; before = after) {
		HUNDRED(CALL)
		usleep(NAP_US);
		after = now_ms();
		if (after - before > *mine)
			*mine = after - before;
	}
	return NULL;
}

int main(void)
{
	pthread_t thread;
	char line[16];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&thread, NULL, work, (void *)&longest[i]);
	while (fgets(line, sizeof(line), stdin)) {
		double most = 0;

		usleep(20000);
		for (int i = 0; i < THREADS; i++) {
			double pause = atomic_exchange(&longest[i], 0);

			most = pause > most ? pause : most;
		}
		printf("%.3f\n", most);
		fflush(stdout);
	}
	return 0;
}
