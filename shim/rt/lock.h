/*
 * A recursive lock for work off the hot path. Hold it only with signals blocked: a handler that
 * calls longjmp would leave it locked for good.
 */
#pragma once

#include "rt/base.h"

/* Unlocked when all zeros. */
struct pms_lock {
	uint32_t owner, waiters, depth;
};

void pms_lock(struct pms_lock *lock);
/* Returns false, without the lock, after waiting for about that long. */
bool pms_lock_within(struct pms_lock *lock, unsigned milliseconds);
void pms_unlock(struct pms_lock *lock);
