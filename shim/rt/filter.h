/*
 * Finds out whether seccomp forbids a system call. For a filter that the library has not seen being
 * installed, as by a service manager, it makes the call in a forked child.
 */
#pragma once

#include "rt/base.h"

struct pms_filter_trial {
	/* Makes the system calls in question. Their results do not matter. */
	void (*attempt)(void *unused);
	bool can_do_without; /* the calls may fail, so long as they do not kill */
	/* The cached answer: (number of filters + 1) << 1, with bit 0 set if the child survived. */
	uint64_t verdict;
};

/* Whether this thread may make the calls. Forks again only if an unseen filter has been added. */
bool pms_filter_survives(struct pms_filter_trial *trial);
/*
 * Identifies the filters that the library did not see being installed: the number changes when one
 * is added, and is 0 if there are none.
 */
uint64_t pms_filter_unseen(void);
/*
 * Call this before the library sees its first filter, which the kernel would count with the others.
 * pms_filter_unseen() returns this number from then on.
 */
void pms_filter_freeze(uint64_t unseen);
/* Whether this thread has any filter. */
bool pms_filter_present(void);
