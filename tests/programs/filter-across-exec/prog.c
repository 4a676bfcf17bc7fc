#include <stdlib.h>

#include "filter.h"
#include "worker.h"

#define LOADER_CALLS                                                                               \
	ALLOW_CALL(SYS_brk), ALLOW_CALL(SYS_mmap), ALLOW_CALL(SYS_munmap),                         \
		ALLOW_CALL(SYS_mprotect), ALLOW_CALL(SYS_openat), ALLOW_CALL(SYS_read),            \
		ALLOW_CALL(SYS_pread64), ALLOW_CALL(SYS_close), ALLOW_CALL(SYS_fstat),             \
		ALLOW_CALL(SYS_newfstatat), ALLOW_CALL(BY_ARCH(SYS_access, SYS_faccessat)),        \
		ALLOW_CALL(BY_ARCH(SYS_arch_prctl, SYS_brk)), ALLOW_CALL(SYS_set_tid_address),     \
		ALLOW_CALL(SYS_set_robust_list), ALLOW_CALL(SYS_rseq), ALLOW_CALL(SYS_prlimit64),  \
		ALLOW_CALL(SYS_getrandom)

int main(int argc, char **argv)
{
	work_times(10);
	if (argc == 1 &&
	    INSTALL_FILTER(LOADER_CALLS, ALLOW_CALL(SYS_execve), ALLOW_CALL(SYS_write),
			   ALLOW_CALL(SYS_exit_group), OTHERWISE(SECCOMP_RET_KILL_PROCESS)))
		return 125;
	if (argc < 3)
		execl(argv[0], argv[0], "again", argc == 2 ? "and again" : NULL, NULL);
	return write(1, "done\n", 5) == 5 ? 3 : 4;
}
