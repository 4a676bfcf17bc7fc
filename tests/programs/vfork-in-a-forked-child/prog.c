#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

OPAQUE int work(int n)
{
	return n * 1000 + 1;
}

static int status_of(pid_t child)
{
	int status;

	waitpid(child, &status, 0);
	return WEXITSTATUS(status);
}

int main(void)
{
	int sum = work(1);
	pid_t child = fork();

	/* This child makes no hooked call itself, and so still maps its parent's figures. */
	if (child == 0) {
		if ((child = vfork()) == 0)
			_exit(work(0)); /* NOLINT(clang-analyzer-unix.Vfork) */
		_exit(status_of(child));
	}
	sum += status_of(child);
	printf("%d\n", sum + work(2));
	return 0;
}
