#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

static _Alignas(16) char stack[65536];

OPAQUE int work(int n)
{
	return n * 1000 + 1;
}

OPAQUE int racing(int n)
{
	return n * 1000 + 2;
}

static int work_times(void *count)
{
	for (long i = 0; i < (long)count; i++)
		work((int)i);
	return 7;
}

static int race(void *unused)
{
	(void)unused;
	for (int i = 0; i < 200000; i++)
		racing(i);
	return 8;
}

static void reap(void)
{
	int status;

	wait(&status);
	printf("status %#x\n", status);
	fflush(stdout);
}

int main(void)
{
	work_times((void *)100);
	if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0)
		syscall(SYS_exit, work_times((void *)20));
	reap();
	if (_Fork() == 0)
		_exit(work_times((void *)10));
	reap();
	clone(work_times, stack + sizeof(stack), SIGCHLD, (void *)5);
	reap();
	/* This one calls nothing, and leaves no report. */
	if (fork() == 0)
		return 0;
	reap();
	clone(race, stack + sizeof(stack), CLONE_VM | SIGCHLD, NULL);
	race(NULL);
	reap();
	return 0;
}
