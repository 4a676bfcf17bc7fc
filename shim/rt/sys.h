/*
 * All that the library needs from the kernel, without libc: libc's wrappers write errno, are
 * cancellation points, and may be hooked or interposed. Safe in every context. Failure is a
 * negative errno.
 */
#pragma once

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>

#include "arch/arch.h"

#define pms_sys(...) PMS_SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define PMS_SYS_PADDED(number, a, b, c, d, e, f, ...)                                              \
	pms_arch_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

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
/* Asks the kernel whether the eight bytes at `address` can be read. */
bool pms_sys_readable(uintptr_t address);

/*
 * Blocks every asynchronous signal and returns the previous mask. Faults and traps stay unblocked,
 * because the kernel kills a process that takes one while it is blocked.
 */
uint64_t pms_sys_block_signals(void);
void pms_sys_restore_signals(uint64_t mask);

uint64_t pms_sys_clock_ns(int clock);
void pms_sys_sleep_us(unsigned microseconds);
int pms_sys_pid(void);
int pms_sys_tid(void);

/* The text for an errno of either sign. */
const char *pms_error_text(long error);
