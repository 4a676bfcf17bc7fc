#include "rt/lock.h"

#include <limits.h>
#include <linux/futex.h>
#include <time.h>

#include "rt/sys.h"

#define SPINS_PER_MS 4096

bool pms_lock_within(struct pms_lock *lock, unsigned milliseconds)
{
	uint32_t self = pms_sys_tid(), spins = 0;

	for (;;) {
		struct timespec pause = {.tv_nsec = milliseconds == UINT_MAX ? 20000000 : 1000000};
		uint32_t owner = 0;
		long result;

		if (__atomic_compare_exchange_n(&lock->owner, &owner, self, false, __ATOMIC_SEQ_CST,
						__ATOMIC_SEQ_CST) ||
		    owner == self) {
			lock->depth++;
			return true;
		}
		__atomic_fetch_add(&lock->waiters, 1, __ATOMIC_SEQ_CST);
		/* The wait is always timed, since a filter may forbid the owner to wake it. */
		result = pms_sys(SYS_futex, &lock->owner, FUTEX_WAIT_PRIVATE, owner, &pause);
		__atomic_fetch_sub(&lock->waiters, 1, __ATOMIC_SEQ_CST);
		/* A thread that may not wait spins, and a millisecond is then so many turns. */
		if (result == -EPERM && ++spins % SPINS_PER_MS == 0)
			result = -ETIMEDOUT;
		if (result == -ETIMEDOUT && milliseconds != UINT_MAX && milliseconds-- == 0)
			return false;
	}
}

void pms_lock(struct pms_lock *lock)
{
	pms_lock_within(lock, UINT_MAX);
}

void pms_unlock(struct pms_lock *lock)
{
	if (--lock->depth)
		return;
	__atomic_store_n(&lock->owner, 0, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&lock->waiters, __ATOMIC_SEQ_CST))
		pms_sys(SYS_futex, &lock->owner, FUTEX_WAKE_PRIVATE, 1);
}
