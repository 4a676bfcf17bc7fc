/*
 * All that the library needs from the kernel, without libc: libc's wrappers write errno, are
 * cancellation points, and may be hooked or interposed. Safe in every context. Failure is a
 * negative errno: -EPERM for a call that the program has forbidden (rt/seccomp.h).
 */
#pragma once

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>

#include "arch/arch.h"
#include "rt/seccomp.h"

#define pms_sys(...) PMS_SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define PMS_SYS_PADDED(number, a, b, c, d, e, f, ...)                                              \
	pms_seccomp_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

#define PMS_SIGNAL_BIT(number) (1ULL << ((number)-1))

/* 4096 until the start-up code has read the real one. */
extern size_t pms_page_size;

/* Zeroed private memory, or NULL. */
void *pms_sys_map(size_t size);
/* The mapping, or NULL with the error in *error if that is given. */
void *pms_sys_mmap(uintptr_t at, size_t size, int protection, int flags, int fd, int *error);
void pms_sys_unmap(const void *start, size_t size);
/* mprotect, on every page that the range touches. */
int pms_sys_protect(uintptr_t start, size_t size, int protection);
/* Whether the kernel says that the eight bytes there can be read. False if it may not be asked. */
bool pms_sys_readable(uintptr_t address);
bool pms_sys_can_check_addresses(void);
/* For an address that is expected to be good: true unless the kernel says otherwise. */
bool pms_sys_may_be_readable(uintptr_t address);

/*
 * Blocks every asynchronous signal and returns the previous mask. Faults and traps stay unblocked,
 * because the kernel kills a process that takes one while it is blocked.
 */
uint64_t pms_sys_block_signals(void);
void pms_sys_restore_signals(uint64_t mask);
/* False where a filter forbids blocking signals. The two functions above then do nothing. */
bool pms_sys_can_block_signals(void);
/* Whether some thread has blocked its signals in that way, and has yet to restore them. */
bool pms_sys_any_thread_blocks(void);

/* Set where the vDSO can read the system-wide clocks with no system call. */
struct timespec;
extern int (*pms_sys_vdso_clock)(int clock, struct timespec *now);

/* Returns 0 if the clock may not be read. */
uint64_t pms_sys_clock_ns(int clock);
void pms_sys_sleep_us(unsigned microseconds);

/*
 * Given where glibc keeps the main thread's id, and a call in each child of fork(), the ids can be
 * had under any filter.
 */
void pms_sys_find_tid_at(const int *own_tid);
void pms_sys_after_fork(void);
int pms_sys_pid(void);
int pms_sys_tid(void);

/* The text for an errno of either sign. */
const char *pms_error_text(long error);
