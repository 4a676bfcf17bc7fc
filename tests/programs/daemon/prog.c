#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

OPAQUE int work(int n)
{
	return n * 1000 + 1;
}

static int run_daemon(int sum)
{
	setsid();
	if (fork() != 0)
		return 0;
	closefrom(0);
	int fd = open("journal", O_WRONLY | O_CREAT | O_TRUNC, 0600), last = fd;
	while (last < 63)
		last = dup(fd);
	if (chdir("/") != 0)
		return 1;
	for (int i = 0; i < 50; i++)
		sum += work(i);
	dprintf(last, "first %d, next %d, sum %d\n", fd, dup(fd), sum);
	return 0;
}

int main(void)
{
	int sum = work(7), status, c;
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (fork() == 0)
		return run_daemon(sum);
	while (wait(&status) > 0)
		printf("status %#x\n", status);
	FILE *journal = fopen("journal", "r");
	while ((c = getc(journal)) != EOF)
		putchar(c);
	return 0;
}
