#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

OPAQUE int work(int n)
{
	return n * 1000 + 1;
}

static int serve(int jailed)
{
	int sum = work(1);

	if ((jailed && (chroot("jail") || chdir("/"))) || setgid(65534) || setuid(65534))
		return 1;
	for (int i = 0; i < 10; i++)
		sum += work(i);
	printf("%d, next descriptor %d\n", sum, dup(0));
	return 0;
}

int main(void)
{
	int status = 0;

	for (int jailed = 0; jailed < 2 && !status; jailed++) {
		if (fork() == 0)
			return serve(jailed);
		wait(&status);
	}
	return status != 0;
}
