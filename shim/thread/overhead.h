/*
 * Keeps the library's own work out of the readings. In each column,
 *
 *   reading = count - overhead
 *
 * so work that is added to the overhead is left out of every call that is open. The usual probe is
 * not added: the tool takes it out by the numbers of calls. Any other path of fixed length is
 * charged here at its calibrated cost, and work of no fixed length is measured (readings.h).
 * Context: hot path, with the guard held.
 */
#pragma once

#include "segment/records.h"

struct pms_overhead {
	uint64_t pending_calls; /* calls that were only counted, and are not yet charged */
	const struct pms_costs *costs;
	unsigned columns;
	struct pms_overhead_column {
		/* The cached offset of the counter's page, if it has one, less the overhead. */
		uint64_t bias;
		uint64_t fraction; /* what is left over of the overhead: PMS_COST_FRACTION bits */
	} of[PMS_COLUMNS_MAX];
};

/* `amount` has PMS_COST_FRACTION more bits than a count. Returns the whole counts that it added. */
PMS_INLINE uint64_t pms_overhead_add(struct pms_overhead *overhead, unsigned column, int64_t amount)
{
	int64_t sum = (int64_t)overhead->of[column].fraction + amount;

	overhead->of[column].fraction = sum & ((1 << PMS_COST_FRACTION) - 1);
	overhead->of[column].bias -= sum >> PMS_COST_FRACTION;
	return sum >> PMS_COST_FRACTION;
}

/* `columns` is overhead->columns, which the caller may know as a constant. */
PMS_INLINE void pms_overhead_charge(struct pms_overhead *overhead, unsigned columns,
				    enum pms_cost cost, int64_t count)
{
	const int64_t *each = overhead->costs->of[cost];
	unsigned i = 0;

	do
		pms_overhead_add(overhead, i, count * each[i]);
	while (++i < columns);
}

/* The same, for work that was done before the reading in `values`, which is corrected too. */
PMS_INLINE void pms_overhead_charge_earlier(struct pms_overhead *overhead, unsigned columns,
					    enum pms_cost cost, int64_t count, uint64_t *values)
{
	const int64_t *each = overhead->costs->of[cost];
	unsigned i = 0;

	do
		values[i] -= pms_overhead_add(overhead, i, count * each[i]);
	while (++i < columns);
}

/* The caller is to charge these calls. */
PMS_INLINE int64_t pms_overhead_take_pending(struct pms_overhead *overhead)
{
	uint64_t calls = overhead->pending_calls;

	overhead->pending_calls = 0;
	return (int64_t)calls;
}
