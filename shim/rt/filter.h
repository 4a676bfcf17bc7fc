/* Finds out whether a seccomp filter would kill for something, without being killed. */
#pragma once

#include "rt/base.h"

struct pms_filter_trial {
	/* Makes the doubtful system calls. Their results do not matter. */
	void (*attempt)(void *unused);
	/* The filters that the last verdict was for, shifted left by one; bit 0 is the verdict. */
	uint64_t verdict;
};

/* Whether this thread would live through the attempt. Asks again only if its filters changed. */
bool pms_filter_survives(struct pms_filter_trial *trial);
/* Whether this thread has any filter. */
bool pms_filter_present(void);
