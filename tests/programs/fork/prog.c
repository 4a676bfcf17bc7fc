#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

OPAQUE int work(int n)
{
	return n * 1000 + 1;
}

OPAQUE int split(void)
{
	fflush(stdout);
	return fork() == 0;
}

int main(void)
{
	int sum = 0, status;
	for (int i = 0; i < 100; i++)
		sum += work(i);
	for (int child = 1; child <= 3; child++) {
		if (split()) {
			for (int i = 0; i < 10; i++)
				sum += work(child);
			printf("child %d: %d\n", child, sum);
			return child;
		}
		wait(&status);
		printf("status %#x\n", status);
	}
	printf("parent: %d\n", sum + work(0));
	return 0;
}
