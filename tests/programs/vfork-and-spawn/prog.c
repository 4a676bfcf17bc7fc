#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

OPAQUE int work(int n)
{
	return n * 1000 + 1;
}

static void reap(pid_t child)
{
	int status;
	waitpid(child, &status, 0);
	printf("status %#x, %d\n", status, work(1) + work(2));
}

int main(int argc, char **argv)
{
	char *again[] = {argv[0], "child", NULL};
	pid_t child;
	if (argc > 1)
		return work(0) + 4;
	printf("%d\n", work(0));

	if ((child = vfork()) == 0)
		_exit(3);
	reap(child);

	if ((child = vfork()) == 0) {
		execv(again[0], again);
		_exit(127);
	}
	reap(child);

	posix_spawn(&child, again[0], NULL, NULL, again, environ);
	reap(child);
	return 0;
}
