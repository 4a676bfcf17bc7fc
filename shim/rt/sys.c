#include "rt/sys.h"

#include <linux/futex.h>
#include <time.h>

#include "rt/valgrind.h"

/* No mask has these two signals, so their bits can say what pms_sys_block_signals() did. */
#define WAS_COUNTED PMS_SIGNAL_BIT(SIGKILL)
#define WAS_NOT_BLOCKED PMS_SIGNAL_BIT(SIGSTOP)

size_t pms_page_size = 4096;
int (*pms_sys_vdso_clock)(int, struct timespec *);

static unsigned blocking_threads;
static uintptr_t tid_offset; /* from the thread pointer */
static int known_pid;

int pms_sys_protect(uintptr_t start, size_t size, int protection)
{
	uintptr_t first = pms_round_down(start, pms_page_size);

	return (int)pms_sys(SYS_mprotect, first, start + size - first, protection);
}

/* This futex operation reads the word, and wakes no thread. */
static PMS_NOINLINE bool is_readable_by_futex(uintptr_t address)
{
	bool readable = true;

	pms_valgrind_ask(PMS_VALGRIND_MUTE_ERRORS, 1, 0);
	for (uintptr_t at = address; at <= address + 7; at += 7) {
		long result = pms_sys(SYS_futex, pms_round_down(at, 4), FUTEX_CMP_REQUEUE_PRIVATE,
				      0, 0, &(uint32_t){0}, 0);

		readable &= result == 0 || result == -EAGAIN;
	}
	pms_valgrind_ask(PMS_VALGRIND_MUTE_ERRORS, -1, 0);
	return readable && address < UINTPTR_MAX - 7;
}

bool pms_sys_readable(uintptr_t address)
{
	/*
	 * With an invalid `how`, rt_sigprocmask changes nothing, but it reads the set first: it
	 * fails with EFAULT for a bad address and with EINVAL for a good one. Seccomp filters
	 * seldom forbid it. Valgrind warns of it.
	 */
	long result = pms_valgrind_ask(PMS_VALGRIND_IS_RUNNING, 0, 0)
			      ? -EPERM
			      : pms_sys(SYS_rt_sigprocmask, -1, address, 0, 8);

	return result == -EPERM ? is_readable_by_futex(address) : address && result == -EINVAL;
}

bool pms_sys_can_check_addresses(void)
{
	return pms_seccomp_allows(SYS_rt_sigprocmask, -1, 1, 0, 8) ||
	       pms_seccomp_allows(SYS_futex, 4, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, 4);
}

bool pms_sys_may_be_readable(uintptr_t address)
{
	return pms_sys_readable(address) || !pms_sys_can_check_addresses();
}

bool pms_sys_can_block_signals(void)
{
	return pms_seccomp_allows(SYS_rt_sigprocmask, SIG_BLOCK, 1, 1, 8) &&
	       pms_seccomp_allows(SYS_rt_sigprocmask, SIG_SETMASK, 1, 0, 8);
}

bool pms_sys_any_thread_blocks(void)
{
	return __atomic_load_n(&blocking_threads, __ATOMIC_SEQ_CST);
}

uint64_t pms_sys_block_signals(void)
{
	uint64_t previous = 0;
	uint64_t blocked =
		~(PMS_SIGNAL_BIT(SIGSEGV) | PMS_SIGNAL_BIT(SIGBUS) | PMS_SIGNAL_BIT(SIGILL) |
		  PMS_SIGNAL_BIT(SIGFPE) | PMS_SIGNAL_BIT(SIGTRAP) | PMS_SIGNAL_BIT(SIGSYS));

	pms_seccomp_meet_thread();
	__atomic_fetch_add(&blocking_threads, 1, __ATOMIC_SEQ_CST);
	if (pms_sys_can_block_signals() &&
	    pms_sys(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &previous, 8) == 0)
		return previous | WAS_COUNTED;
	__atomic_fetch_sub(&blocking_threads, 1, __ATOMIC_SEQ_CST);
	return WAS_NOT_BLOCKED;
}

void pms_sys_restore_signals(uint64_t mask)
{
	if (mask & WAS_NOT_BLOCKED)
		return;
	/* A filter that another thread is about to install waits for this call. */
	if (pms_sys(SYS_rt_sigprocmask, SIG_SETMASK, &mask, 0, 8) == -EPERM && mask & WAS_COUNTED &&
	    pms_seccomp_is_spreading())
		pms_arch_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, 8, 0, 0);
	if (mask & WAS_COUNTED)
		__atomic_fetch_sub(&blocking_threads, 1, __ATOMIC_SEQ_CST);
}

uint64_t pms_sys_clock_ns(int clock)
{
	int (*vdso_clock)(int, struct timespec *) = pms_load(&pms_sys_vdso_clock);
	struct timespec now = {0};

	/* For the clocks of CPU time, the vDSO would make the system call after all. */
	if (pms_sys(SYS_clock_gettime, clock, &now) == -EPERM && vdso_clock &&
	    (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW ||
	     clock == CLOCK_BOOTTIME))
		vdso_clock(clock, &now);
	return now.tv_sec * PMS_NS_PER_SECOND + now.tv_nsec;
}

void pms_sys_sleep_us(unsigned microseconds)
{
	struct timespec delay = {.tv_nsec = microseconds * 1000L};

	if (pms_sys(SYS_nanosleep, &delay, 0) == -EPERM)
		pms_sys(SYS_futex, &(uint32_t){0}, FUTEX_WAIT_PRIVATE, 0, &delay);
}

void pms_sys_find_tid_at(const int *own_tid)
{
	tid_offset = (uintptr_t)own_tid - pms_arch_thread_pointer();
	known_pid = *own_tid;
}

/* The only thread of a new child has the child's pid for its id. */
void pms_sys_after_fork(void)
{
	known_pid = pms_sys_tid();
	blocking_threads = 0;
}

int pms_sys_pid(void)
{
	long pid = pms_sys(SYS_getpid);

	return pid > 0 ? (int)pid : pms_seccomp_borrower() ? pms_seccomp_borrower() : known_pid;
}

int pms_sys_tid(void)
{
	long tid = pms_sys(SYS_gettid);

	return tid > 0 ? (int)tid : *(const int *)(pms_arch_thread_pointer() + tid_offset);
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
		[EXDEV] = "it is inside the sandbox",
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
