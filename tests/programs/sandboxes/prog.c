#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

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

static void cover(const char *directory)
{
	must(unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	     mount("none", directory, "tmpfs", 0, NULL));
}

static void pivot(void)
{
	cover("root");
	must(chdir("root") || mkdir("tmp", 0777));
	/* An initramfs cannot be pivoted from. */
	must(syscall(SYS_pivot_root, ".", ".") ? errno != EINVAL || chroot(".")
					       : umount2(".", MNT_DETACH));
}

static void limit(int resource)
{
	must(setrlimit(resource, &(struct rlimit){0}));
}

static void use_keys(void)
{
	for (int i = 0; i < 3000; i++)
		keyed(i);
}

int main(void)
{
	become_root();
	IN_WORKER(pivot(), work_times(10));
	IN_WORKER(pivot(), work_times(10), raise(SIGKILL));
	IN_WORKER(must(chroot("root")), work_times(10), raise(SIGKILL));
	IN_WORKER(must(chroot("root") || INSTALL_FILTER(KILL_ON(SYS_lseek))), work_times(10));
	IN_WORKER(cover("reports"), work_times(10));
	IN_WORKER(cover("/dev/shm"), work_times(10), raise(SIGKILL));
	IN_WORKER(limit(RLIMIT_NOFILE), work_times(10));
	IN_WORKER(limit(RLIMIT_FSIZE), work_times(10));
	IN_WORKER(limit(RLIMIT_FSIZE), limit(RLIMIT_NOFILE), limit(RLIMIT_NPROC), work_times(10),
		  abort());
	IN_WORKER(limit(RLIMIT_AS), use_keys());
	return 0;
}
