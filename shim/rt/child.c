#include "rt/child.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "rt/file.h"
#include "rt/sys.h"

static bool suspects_namespace;

void pms_child_suspect_namespace(void)
{
	suspects_namespace = true;
}

/*
 * After unshare(CLONE_NEWPID) the next child is the new namespace's pid 1, and no process can be
 * created there once that has ended. The second link does not resolve until there is one.
 */
static bool would_be_in_another_namespace(void)
{
	struct stat own, children;

	if (pms_file_stat("/proc/thread-self/ns/pid", 0, &own) < 0)
		return suspects_namespace;
	pms_file_stat("/proc/thread-self/ns/pid_for_children", 0, &children);
	return children.st_ino != own.st_ino;
}

static bool may_start(void)
{
	return pms_seccomp_allows(SYS_wait4, 1, 0, __WCLONE) &&
	       pms_seccomp_allows(SYS_exit_group) && pms_sys_can_block_signals() &&
	       !would_be_in_another_namespace();
}

static void run_in_child(void (*work)(void *), void *data, size_t size, char *shared)
{
	uint64_t all = ~0ULL;

	/*
	 * Block all signals, so that a fault kills the child without running the program's
	 * handlers.
	 */
	pms_sys(SYS_rt_sigprocmask, SIG_SETMASK, &all, 0, 8);
	pms_sys(SYS_prctl, PR_SET_DUMPABLE, 0);
	work(data);
	memcpy(shared, data, size);
	shared[size] = 1;
	pms_sys(SYS_exit_group, 0);
}

int pms_child_run(void (*work)(void *), void *data, size_t size)
{
	int result = -EPERM;
	char *shared = may_start() ? pms_sys_mmap(0, size + 1, PROT_READ | PROT_WRITE,
						  MAP_SHARED | MAP_ANONYMOUS, -1, &result)
				   : NULL;
	uint64_t mask;
	long child;

	if (!shared)
		return result;
	mask = pms_sys_block_signals();
	child = pms_sys(SYS_clone, 0);
	if (child == 0)
		run_in_child(work, data, size, shared);
	while (child > 0 && pms_sys(SYS_wait4, child, 0, __WCLONE, 0) == -EINTR)
		;
	pms_sys_restore_signals(mask);

	if (shared[size])
		memcpy(data, shared, size);
	result = shared[size] ? 0 : child < 0 ? (int)child : -EINTR;
	pms_sys_unmap(shared, size + 1);
	return result;
}
