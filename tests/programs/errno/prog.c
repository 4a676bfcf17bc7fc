#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "case.h"

OPAQUE int swap_errno(int *location, int value)
{
	int before = *location;
	*location = value;
	return before * 1000;
}

static void *exercise(void *unused)
{
	for (int i = 0; i < 2; i++) {
		errno = EDOM;
		int inside = swap_errno(&errno, i ? ERANGE : 0), after = errno;
		printf("inside %d, after %d\n", inside, after);
	}
	int result = rmdir("missing"), error = errno;
	printf("rmdir %d, errno %d\n", result, error);
	return unused;
}

int main(void)
{
	pthread_t thread;
	printf("at start %d\n", errno);
	exercise(NULL);
	pthread_create(&thread, NULL, exercise, NULL);
	return pthread_join(thread, NULL);
}
