#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>

#include "worker.h"

static _Alignas(16) char stack[65536];

static int be_init(void *unused)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];

	(void)unused;
	while (fgets(line, sizeof(line), status))
		if (strncmp(line, "SigCgt:", 7) == 0)
			dprintf(1, "pid %d: %s", getpid(), line);
	work_times(10);
	IN_WORKER(work_times(10), raise(SIGTERM));
	return 0;
}

static void clone_bare(void)
{
	if (syscall(SYS_clone, CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0) == 0)
		_exit(be_init(NULL));
}

static void unshare_and_fork(void)
{
	if (unshare(CLONE_NEWPID) < 0)
		_exit(125);
	IN_WORKER(be_init(NULL));
}

int main(void)
{
	IN_WORKER(work_times(10), raise(SIGTERM));
	IN_WORKER(unshare_and_fork());
	IN_WORKER(clone(be_init, stack + sizeof(stack), CLONE_NEWPID | SIGCHLD, NULL), wait(NULL));
	IN_WORKER(clone_bare(), wait(NULL));
	return 0;
}
