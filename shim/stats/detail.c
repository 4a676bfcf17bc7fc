#include "stats/detail.h"

void pms_detail_keep(const struct pms_thread *thread, const struct pms_call *call, uint64_t items)
{
	const struct pms_reading *reading = &thread->reading;
	const struct pms_counters *counters = &thread->counters;
	struct pms_slow_call slow = {.at = reading->values[0], .items = items};

	if (pms_gaps_pair(call->gaps[PMS_HARDWARE], reading->gaps[PMS_HARDWARE]) &&
	    !counters->active->plan->has_shares)
		slow.lanes[PMS_HARDWARE] = counters->lane;
	if (counters->setup->layout.lanes[PMS_LANE_SOFTWARE].count &&
	    pms_gaps_pair(call->gaps[PMS_SOFTWARE], reading->gaps[PMS_SOFTWARE]))
		slow.lanes[PMS_SOFTWARE] = PMS_LANE_SOFTWARE;
	for (unsigned i = 0; i < thread->columns; i++)
		slow.values[i] = pms_detail_cost(thread, call, i, reading->values[i]);
	pms_extremes_offer(pms_detail_extremes(thread, call), &slow);
}
