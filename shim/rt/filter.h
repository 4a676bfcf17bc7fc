/*
 * Finds out whether a seccomp filter would kill the process for a system call, by making the call
 * in a forked child.
 */
#pragma once

#include "rt/base.h"

struct pms_filter_trial {
	/* Makes the system calls in question. Their results do not matter. */
	void (*attempt)(void *unused);
	/* The cached answer: (number of filters + 1) << 1, with bit 0 set if the child survived. */
	uint64_t verdict;
};

/* Whether this thread would survive the attempt. Forks again only if a filter has been added. */
bool pms_filter_survives(struct pms_filter_trial *trial);
/* Whether this thread has any filter. */
bool pms_filter_present(void);
