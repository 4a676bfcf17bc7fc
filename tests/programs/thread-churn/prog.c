#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>

#include "case.h"

OPAQUE long work(long n)
{
	return n * 1000 + 1;
}

static void *run(void *n)
{
	return (void *)(work((long)n) + work(1) + work(2));
}

int main(void)
{
	pthread_attr_t small;
	long sum = 0;
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64});
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	for (long round = 0; round < 250; round++) {
		pthread_t threads[4];
		for (int i = 0; i < 4; i++)
			if (pthread_create(&threads[i], &small, run, (void *)round) != 0)
				return 1;
		for (int i = 0; i < 4; i++) {
			void *result;
			pthread_join(threads[i], &result);
			sum += (long)result;
		}
	}
	printf("sum %ld, can still open: %d\n", sum, open("/dev/null", O_RDONLY) >= 0);
	return 0;
}
