/* Adds sampled calls to a row's struct pms_draws. Context: hot path, with the guard held. */
#pragma once

#include "segment/records.h"
#include "stats/calls.h"

/*
 * A call's self and total time at the reading `now`, without the usual probes. The self time
 * includes any callee that is still open. Either can be a little below 0.
 */
PMS_INLINE struct pms_cell pms_call_time(const struct pms_call *call, uint64_t now,
					 const struct pms_costs *costs)
{
	int64_t inner = costs->of[PMS_COST_INNER][0] + costs->of[PMS_COST_JUMP][0];
	int64_t outer = costs->of[PMS_COST_OUTER][0];
	uint64_t elapsed = now - call->columns[0].start;

	return (struct pms_cell){
		.self = elapsed - call->columns[0].in_children -
			((inner + (int64_t)call->children * outer) >> PMS_COST_FRACTION),
		.total = elapsed - ((inner + (int64_t)call->descendants * (inner + outer)) >>
				    PMS_COST_FRACTION)};
}

/* `drawn` is all ones, or 0 to add nothing in the same number of instructions. */
PMS_INLINE void pms_draws_add(struct pms_draws *draws, struct pms_cell time, uint64_t drawn)
{
	int64_t self = (int64_t)(time.self & drawn);
	unsigned __int128 square = (__int128)self * self;

	draws->calls -= drawn;
	draws->time.self += self;
	draws->time.total += time.total & drawn;
	draws->squares_low += (uint32_t)square;
	draws->squares_high += (uint64_t)(square >> 32);
}
