/*
 * Spends its CPU time in known shares, while another thread sleeps.
 *
 *   split ROUNDS [MODE]
 *
 * A round gives 5 ms to `heavy`, 3 ms to `light`, and 2 ms to calls of `tiny`, which last a few
 * nanoseconds. The first two are paced by the thread's CPU clock, so the shares hold on a busy
 * machine. The modes are in main(). With ROUNDS of 0 it goes on until the file "stop" exists.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
#define MILLISECOND 1000000L

static volatile unsigned long sink;
static long rounds;

static long cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}

INLINED void spin(long ns)
{
	unsigned long state = sink;

	for (long end = cpu_ns() + ns; cpu_ns() < end;)
		for (int i = 0; i < 20000; i++)
			state = state * state + 12345;
	sink = state;
}

OPAQUE void heavy(void)
{
	spin(5 * MILLISECOND);
}

OPAQUE void light(void)
{
	spin(3 * MILLISECOND);
}

OPAQUE void late(void)
{
	spin(10 * MILLISECOND);
}

OPAQUE unsigned long tiny(unsigned long state)
{
	state = state * state + 1;
	state = state * state + 2;
	state = state * state + 3;
	state = state * state + 4;
	state = state * state + 5;
	return state * state + 6;
}

OPAQUE void many_calls(long count)
{
	unsigned long state = sink;

	while (count--)
		state = tiny(state);
	sink = state;
}

/* The work is fixed, and not the time, so that a probe on `tiny` makes the run longer. */
static long calls_in(long ns)
{
	long least = 1000 * MILLISECOND;

	for (int trial = 0; trial < 5; trial++) {
		long start = cpu_ns(), took;

		many_calls(20000);
		took = cpu_ns() - start;
		least = took < least ? took : least;
	}
	return 20000 * ns / least;
}

OPAQUE void one_round(long calls)
{
	heavy();
	light();
	many_calls(calls);
	sink++;
}

static int goes_on(long round)
{
	return rounds ? round < rounds : access("stop", F_OK) != 0;
}

static void *work(void *unused)
{
	long calls = calls_in(2 * MILLISECOND), round = 0;

	for (; goes_on(round); round++)
		one_round(calls);
	printf("%ld rounds, %ld calls of tiny\n", round, round * calls);
	return unused;
}

OPAQUE void *sleeper(void *unused)
{
	pthread_setname_np(pthread_self(), "dozing");
	while (pause())
		sink++;
	return unused;
}

/* Takes a new path through `left` and `right` nearly every time. */
void wander(int depth, unsigned long choices);

OPAQUE void left(int depth, unsigned long choices) /* NOLINT(misc-no-recursion) */
{
	wander(depth, choices);
	sink += 1;
}

OPAQUE void right(int depth, unsigned long choices) /* NOLINT(misc-no-recursion) */
{
	wander(depth, choices);
	sink += 2;
}

OPAQUE void bottom(void)
{
	unsigned long state = sink;

	for (int i = 0; i < 10000; i++)
		state = state * state + 1;
	sink = state;
}

OPAQUE void wander(int depth, unsigned long choices) /* NOLINT(misc-no-recursion) */
{
	if (depth)
		(choices & 1 ? left : right)(depth - 1, choices >> 1);
	else
		bottom();
	sink++;
}

static void take_many_paths(void)
{
	unsigned long choices = 1;

	while (cpu_ns() < rounds * 10 * MILLISECOND) {
		choices = choices * 6364136223846793005UL + 1442695040888963407UL;
		wander(30, choices >> 32);
	}
}

int main(int count, char **arguments)
{
	const char *mode = count > 2 ? arguments[2] : "";
	pthread_t thread;

	rounds = count > 1 ? strtol(arguments[1], NULL, 10) : 1;
	pthread_create(&thread, NULL, sleeper, NULL);
	if (strcmp(mode, "paths") == 0) {
		take_many_paths();
	} else if (strcmp(mode, "phases") == 0) {
		work(NULL);
		for (long round = 0; round < rounds; round++)
			late();
	} else if (strcmp(mode, "family") == 0 && fork() == 0) {
		for (long round = 0; goes_on(round); round++)
			late();
	} else {
		pthread_create(&thread, NULL, work, NULL);
		pthread_join(thread, NULL);
		wait(NULL);
	}
	return 0;
}
