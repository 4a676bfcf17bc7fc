#include "rt/child.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "rt/sys.h"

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
	int result = 0;
	char *shared = pms_sys_mmap(0, size + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
				    -1, &result);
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
	else
		result = child < 0 ? (int)child : -EINTR;
	pms_sys_unmap(shared, size + 1);
	return result;
}
