#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/resource.h>

#include "filter.h"
#include "worker.h"

OPAQUE int keyed(int n)
{
	return n * 1000 + 2;
}

static void must(long result)
{
	if (result)
		abort();
}

static void fork_workers(void)
{
	IN_WORKER(work_times(10));
	IN_WORKER(work_times(5), execl("/missing", "missing", NULL), work_times(5));
}

static void allow_little(void)
{
	must(INSTALL_FILTER(ALLOW_CALL(SYS_write), ALLOW_CALL(SYS_exit_group),
			    ALLOW_CALL(SYS_clone), ALLOW_CALL(SYS_wait4), ALLOW_CALL(SYS_mmap),
			    ALLOW_CALL(SYS_brk), OTHERWISE(SECCOMP_RET_ERRNO | EPERM)));
}

static void clone_and_cover(void)
{
	if (syscall(SYS_clone, CLONE_NEWNS | SIGCHLD, 0, 0, 0, 0) != 0) {
		wait(NULL);
		return;
	}
	must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	     mount("none", "/dev/shm", "tmpfs", 0, NULL) ||
	     mount("none", "reports", "tmpfs", 0, NULL));
	work_times(10);
	fork_workers();
}

static void use_keys(void)
{
	IN_WORKER(for (int i = 0; i < 3000; i++) keyed(i));
}

int main(void)
{
	become_root();
	IN_WORKER(must(chroot("root")), fork_workers(), use_keys());
	IN_WORKER(must(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0})), fork_workers());
	IN_WORKER(must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0})), fork_workers());
	IN_WORKER(allow_little(), fork_workers());
	IN_WORKER(clone_and_cover());
	return 0;
}
