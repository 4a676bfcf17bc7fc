/*
 * clean [faulty]: has no memory errors, but does all that makes a probe look at memory that is not
 * in use. With an argument, a hooked function then reads freed memory.
 */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "case.h"

static __thread jmp_buf escape;

OPAQUE int keyed(int key, const char *name)
{
	return key + 1000 + !name;
}

OPAQUE int leaf(int n)
{
	return n + 1000;
}

OPAQUE int first_of(const volatile char *text)
{
	return leaf(0) + text[0];
}

OPAQUE int jumps(int depth)
{
	volatile char frame[512];

	frame[0] = (char)depth;
	if (depth == 0)
		longjmp(escape, 1);
	return depth > 0 ? jumps(depth - 1) + frame[0] : 0;
}

/* Its frame lies over the return addresses of the calls that were left, and is never written. */
OPAQUE int below_unwritten(void)
{
	volatile char frame[8192];

	frame[0] = 1;
	return leaf(1) + frame[0];
}

static void *run(void *unused)
{
	for (volatile int round = 0; round < 3; round++) {
		if (!setjmp(escape))
			jumps(3);
		if (round % 2)
			leaf(0);
		else
			below_unwritten();
	}
	return unused;
}

int main(int argc, char **argv)
{
	char *name = strdup("odd"), *roomy = malloc(32);
	const char *volatile stale = name;
	pthread_t threads[3];

	memcpy(roomy, "even", sizeof("even"));
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, run, NULL);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	run(NULL);
	for (int key = 0; key < 1000; key++)
		keyed(key, key % 2 ? name : roomy);
	free(name);
	free(roomy);
	if (argc > 1 && argv[1][0])
		first_of(stale); /* NOLINT(clang-analyzer-unix.Malloc) */
	return 0;
}
