#include "stats/detail.h"

void pms_detail_keep(const struct pms_credit *credit, const struct pms_row_shape *shape,
		     const struct pms_costs *costs, unsigned hardware_lane, uint64_t ended_at)
{
	struct pms_slow_call slow = {.at = ended_at, .items = credit->items};
	unsigned missed = credit->call->traits.missed;

	if (!(missed & 1U << PMS_HARDWARE))
		slow.lanes[PMS_HARDWARE] = hardware_lane;
	if (shape->software_count && !(missed & 1U << PMS_SOFTWARE))
		slow.lanes[PMS_SOFTWARE] = PMS_LANE_SOFTWARE;
	for (unsigned i = 0; i < shape->software_column + shape->software_count; i++)
		slow.values[i] = pms_detail_cost(credit, costs, i);
	pms_extremes_offer(pms_detail_extremes(shape, credit->call), &slow);
}
