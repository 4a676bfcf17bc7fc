#include "thread/overhead.h"

void pms_overhead_pause(struct pms_thread *thread)
{
	thread->paused = thread->top != thread->bottom;
	if (thread->paused)
		pms_counters_read_after(&thread->counters, &thread->paused_at);
	if (thread->timed)
		pms_overhead_pay(thread);
}

/* If a pause could not be measured, then neither can the calls around it. */
void pms_overhead_resume(struct pms_thread *thread)
{
	const struct pms_reading *from = &thread->paused_at, *to = &thread->reading;
	struct pms_counters *counters = &thread->counters;
	unsigned software;
	bool pairs[2];

	if (!thread->paused)
		return;
	pms_counters_read_before(counters, &thread->reading);
	thread->paused = false;
	software = counters->setup->layout.lanes[PMS_LANE_SOFTWARE].column;
	for (unsigned i = 0; i < PMS_COUNT(pairs); i++)
		pairs[i] = pms_gaps_pair(from->gaps[i], to->gaps[i]);
	for (unsigned i = 0; i < thread->columns; i++)
		if (i == 0 || pairs[i >= software])
			pms_overhead_add(thread, i,
					 (to->values[i] - from->values[i]) << PMS_COST_FRACTION);
	if (!pairs[PMS_HARDWARE] && counters->lane != PMS_LANE_TIME)
		pms_counters_spoil(counters);
}
