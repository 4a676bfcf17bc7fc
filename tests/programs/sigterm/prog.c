#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "case.h"

OPAQUE int work(int n)
{
	return n * 1000 + 1;
}

int main(void)
{
	struct sigaction current;
	int sum = 0;

	/* Interpreters install their own handler only where they find the default. */
	sigaction(SIGTERM, NULL, &current);
	printf("default action: %d\n", current.sa_handler == SIG_DFL);
	signal(SIGTERM, SIG_IGN);
	for (int i = 0; i < 25; i++)
		sum += work(i);
	signal(SIGTERM, SIG_DFL);
	printf("%d\n", sum);
	fflush(stdout);
	kill(getpid(), SIGTERM);
	for (;;)
		pause();
}
