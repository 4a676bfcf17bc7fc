/* What the library needs of glibc that older versions keep elsewhere, or lack. */
#pragma once

#include <gnu/libc-version.h>
#include <pthread.h>

#include "rt/text.h"

/* Before 2.34 these are in libpthread, and are null in a program that does not load it. */
#pragma weak pthread_key_create
#pragma weak pthread_setspecific

/* Since 2.32. NOLINTNEXTLINE(bugprone-reserved-identifier) */
extern char __libc_single_threaded __attribute__((weak, visibility("default")));

static inline bool pms_libc_is_before_2_34(void)
{
	const char *version = gnu_get_libc_version();
	uint64_t minor;

	return pms_starts_with(version, "2.") && pms_parse_number(version + 2, 10, &minor) &&
	       minor < 34;
}

/* Whether the process has never created a thread. */
static inline bool pms_libc_is_single_threaded(void)
{
	/* Older versions have only the flag `multiple_threads` of each thread's descriptor. */
#ifdef __x86_64__
	const int *multiple_threads = (const int *)(pthread_self() + 24);
#else
	const int *multiple_threads = (const int *)pthread_self();
#endif

	return &__libc_single_threaded ? __libc_single_threaded : !*multiple_threads;
}
