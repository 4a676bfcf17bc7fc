#include <limits.h>
#include <pthread.h>
#include <stdio.h>

#include "case.h"

long pong(long left, long sum);

OPAQUE long ping(long left, long sum)
{
	return left ? pong(left - 1, sum + left) : sum;
}

OPAQUE long pong(long left, long sum)
{
	return ping(left - 1, sum ^ left);
}

static void *play(void *unused)
{
	printf("%ld\n", ping(20000, 0));
	return unused;
}

int main(void)
{
	/* Too small for even one word a call. */
	pthread_attr_t small;
	pthread_t thread;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 * 1024);
	pthread_create(&thread, &small, play, NULL);
	return pthread_join(thread, NULL);
}
