#include "rt/sys.h"

#include <linux/futex.h>
#include <time.h>

#include "rt/valgrind.h"

size_t pms_page_size = 4096;

int pms_sys_protect(uintptr_t start, size_t size, int protection)
{
	uintptr_t first = pms_round_down(start, pms_page_size);

	return (int)pms_sys(SYS_mprotect, first, start + size - first, protection);
}

/* Valgrind warns of an invalid `how`. This futex operation reads the word, and wakes no thread. */
static PMS_NOINLINE bool is_readable_under_valgrind(uintptr_t address)
{
	bool readable = true;

	pms_valgrind_ask(PMS_VALGRIND_MUTE_ERRORS, 1, 0);
	for (uintptr_t at = address; at <= address + 7; at += 7)
		readable &= pms_sys(SYS_futex, pms_round_down(at, 4), FUTEX_CMP_REQUEUE_PRIVATE, 0,
				    0, &(uint32_t){0}, 0) != -EFAULT;
	pms_valgrind_ask(PMS_VALGRIND_MUTE_ERRORS, -1, 0);
	return readable && address < UINTPTR_MAX - 7;
}

bool pms_sys_readable(uintptr_t address)
{
	if (pms_valgrind_ask(PMS_VALGRIND_IS_RUNNING, 0, 0))
		return is_readable_under_valgrind(address);
	/*
	 * With an invalid `how`, rt_sigprocmask changes nothing, but it reads the set first: it
	 * fails with EFAULT for a bad address and with EINVAL for a good one. Seccomp filters
	 * seldom forbid it.
	 */
	return address && pms_sys(SYS_rt_sigprocmask, -1, address, 0, 8) == -EINVAL;
}

uint64_t pms_sys_block_signals(void)
{
	uint64_t previous = 0;
	uint64_t blocked =
		~(PMS_SIGNAL_BIT(SIGSEGV) | PMS_SIGNAL_BIT(SIGBUS) | PMS_SIGNAL_BIT(SIGILL) |
		  PMS_SIGNAL_BIT(SIGFPE) | PMS_SIGNAL_BIT(SIGTRAP) | PMS_SIGNAL_BIT(SIGSYS));

	pms_sys(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &previous, 8);
	return previous;
}

void pms_sys_restore_signals(uint64_t mask)
{
	pms_sys(SYS_rt_sigprocmask, SIG_SETMASK, &mask, 0, 8);
}

uint64_t pms_sys_clock_ns(int clock)
{
	struct timespec now = {0};

	pms_sys(SYS_clock_gettime, clock, &now);
	return now.tv_sec * PMS_NS_PER_SECOND + now.tv_nsec;
}

void pms_sys_sleep_us(unsigned microseconds)
{
	struct timespec delay = {.tv_nsec = microseconds * 1000L};

	pms_sys(SYS_nanosleep, &delay, 0);
}

int pms_sys_pid(void)
{
	return (int)pms_sys(SYS_getpid);
}

int pms_sys_tid(void)
{
	return (int)pms_sys(SYS_gettid);
}

const char *pms_error_text(long error)
{
	static const char *const texts[] = {
		[EPERM] = "operation not permitted",
		[ENOENT] = "no such file or directory",
		[EIO] = "input/output error",
		[ENXIO] = "no such device or address",
		[EBADF] = "bad descriptor",
		[EAGAIN] = "resource temporarily unavailable",
		[ENOMEM] = "out of memory or address space",
		[EACCES] = "permission denied",
		[EBUSY] = "device busy",
		[EEXIST] = "file exists",
		[ENODEV] = "no such device",
		[ENOTDIR] = "not a directory",
		[EISDIR] = "is a directory",
		[EINVAL] = "invalid argument",
		[ENFILE] = "too many open files in the system",
		[EMFILE] = "too many open files",
		[EFBIG] = "file too large",
		[ENOSPC] = "no space left on device",
		[EROFS] = "read-only file system",
		[EPIPE] = "broken pipe",
		[ENAMETOOLONG] = "file name too long",
		[ENOSYS] = "not implemented",
		[ELOOP] = "is a symbolic link, or a loop of them",
		[EOPNOTSUPP] = "operation not supported",
		[EDQUOT] = "disk quota exceeded",
	};
	size_t index = error < 0 ? -error : error;

	return index < PMS_COUNT(texts) && texts[index] ? texts[index] : "system error";
}
