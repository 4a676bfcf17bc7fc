/*
 * Keeps the library's own work out of the calls that are open. The usual path is taken out of the
 * report by counts. Any other fixed path is charged to the thread's overhead at a calibrated cost,
 * and work of no fixed length pauses the thread, which measures it. Context: hot path, guard held.
 */
#pragma once

#include "thread/thread.h"

PMS_INLINE void pms_overhead_add(struct pms_thread *thread, unsigned column, uint64_t fine)
{
	thread->overhead[column] =
		(int64_t)(thread->fine_overhead[column] += fine) >> PMS_COST_FRACTION;
}

PMS_INLINE void pms_overhead_charge(struct pms_thread *thread, enum pms_cost cost, uint64_t count)
{
	const int64_t *each = thread->costs->of[cost];

	for (unsigned i = 0, columns = thread->columns; i < columns; i++)
		pms_overhead_add(thread, i, count * each[i]);
}

/* For the calls that were only counted. It takes as long when there are none. */
PMS_INLINE void pms_overhead_pay(struct pms_thread *thread)
{
	uint64_t pending = thread->pending;

	thread->pending = 0;
	pms_overhead_charge(thread, PMS_COST_COUNTED, pending);
}

/* With no call open, these take no reading. */
void pms_overhead_pause(struct pms_thread *thread);
void pms_overhead_resume(struct pms_thread *thread);
