#include "rt/assert.h"

#include "rt/sys.h"

void pms_assert_fail(const char *message, size_t length)
{
	uint64_t all = ~0ULL;

	/* When a trap's signal is blocked, the kernel skips its handler and kills the process. */
	pms_sys(SYS_rt_sigprocmask, SIG_SETMASK, &all, 0, sizeof(all));
	pms_sys(SYS_write, 2, message, length);
	__builtin_trap();
}
