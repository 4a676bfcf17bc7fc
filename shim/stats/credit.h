/*
 * Adds a call that has returned to its row. For each column:
 *
 *   elapsed = reading at the return - start
 *   self    += elapsed - in_children
 *   total   += elapsed, unless the call is inside another of the same row
 *   the parent's in_children += elapsed
 *
 * Nothing here branches on the call's items or nesting, so that it takes the same number of
 * instructions for every call. Context: hot path, with the guard held.
 */
#pragma once

#include "rt/assert.h"
#include "stats/calls.h"

/* Keeps the compiler from splitting conditions that were gathered into one word. */
PMS_INLINE bool pms_any_of(uint64_t conditions)
{
	__asm__("" : "+r"(conditions));
	return pms_unlikely(conditions);
}

/* Where the sums are among the words of a thread's rows, for the events that it reads now. */
struct pms_row_shape {
	size_t idle_offset; /* from a lane to the same lane for idle calls */
	size_t hardware_at;
	uint32_t software_at;
	uint16_t detail_at[2];	/* in a row without idle lanes, and in one with them */
	size_t hardware_offset; /* `hardware_at` again, in bytes from the start of the row */
	unsigned hardware_count, software_count, software_column;
	unsigned flags; /* PMS_ROW_DRAWS, or 0 */
};

/* These use private state alone, because a row's own size could be changed from outside. */
PMS_INLINE struct pms_unfinished *pms_call_unfinished(const struct pms_call *call,
						      const struct pms_row_shape *shape)
{
	return pms_row_unfinished(call->row, shape->idle_offset,
				  call->traits.flags & PMS_CALL_HAS_ITEMS);
}

PMS_INLINE struct pms_draws *pms_call_draws(const struct pms_call *call,
					    const struct pms_row_shape *shape)
{
	return pms_row_draws(call->row, shape->idle_offset,
			     call->traits.flags & PMS_CALL_HAS_ITEMS);
}

struct pms_credit {
	const struct pms_call *call;
	struct pms_call *parent;
	const uint64_t *values; /* the reading at its return */
	uint64_t weight;	/* 1, or -1 to take back what was added */
	uint64_t items;
	uint64_t outer, idle; /* masks: all ones if it is, and else 0 */
	bool is_usual;	      /* a constant: the call has no traits */
};

PMS_INLINE struct pms_credit pms_credit_usual(const struct pms_call *call, struct pms_call *parent,
					      const uint64_t *values)
{
	return (struct pms_credit){call, parent, values, 1, 0, ~0ULL, 0, true};
}

/* An idle call is one with items that handled none. It counts as outer whatever it is inside. */
PMS_INLINE struct pms_credit pms_credit_any(const struct pms_call *call, struct pms_call *parent,
					    const uint64_t *values, uint64_t result)
{
	uint64_t flags = call->traits.flags, spare_bits = call->traits.items_spare_bits;
	uint64_t has_items = flags & PMS_CALL_HAS_ITEMS;
	uint64_t in_result = -(flags / PMS_CALL_ITEMS_IN_RESULT & 1);
	uint64_t is_signed = flags / PMS_CALL_ITEMS_SIGNED & 1;
	uint64_t raised = ((result & in_result) | (call->argument & ~in_result)) << spare_bits;
	uint64_t items = raised >> spare_bits & -has_items;
	uint64_t idle = -(((raised >> 63 & is_signed) | ((int64_t)items <= 0)) & has_items);
	uint64_t outer = -(uint64_t)(call->traits.nesting.any == 0) | idle;

	return (struct pms_credit){call, parent, values, 1, items & ~idle, outer, idle, false};
}

/* Returns what was added to the self cost of the lane's first column. */
PMS_INLINE uint64_t pms_credit_lane(const struct pms_credit *credit, struct pms_lane_sums *sums,
				    unsigned first_column, unsigned count)
{
	const struct pms_call *call = credit->call;
	uint64_t weight = credit->weight, first_self = 0;

#pragma GCC unroll 4
	for (unsigned i = 0, column = first_column; i < count; i++, column++) {
		uint64_t elapsed = credit->values[column] - call->columns[column].start, self;

		credit->parent->columns[column].in_children += elapsed;
		sums->cells[i].total += weight * elapsed & credit->outer;
		self = weight * (elapsed - call->columns[column].in_children);
		sums->cells[i].self += self;
		first_self = i ? first_self : self;
	}
	sums->measured += weight;
	sums->children += weight * call->children;
	sums->descendants += weight * call->descendants & credit->outer;
	if (!credit->is_usual) {
		sums->nested += weight & ~credit->outer;
		sums->items += weight * credit->items;
	}
	return first_self;
}

PMS_INLINE void pms_credit_events(const struct pms_credit *credit, unsigned source, size_t at,
				  unsigned first_column, unsigned count, uint64_t self_time)
{
	const struct pms_call *call = credit->call;
	struct pms_lane_sums *sums = pms_row_lane(call->row, at);

	if (credit->is_usual || pms_likely(!(call->traits.missed & 1U << source))) {
		pms_credit_lane(credit, sums, first_column, count);
		sums->covered += self_time;
		return;
	}
	for (unsigned column = first_column; column < first_column + count; column++)
		credit->parent->columns[column].in_children += call->columns[column].in_children;
}

/* Between pms_row_begin_update() and pms_row_end_update(). */
PMS_INLINE void pms_credit_add(const struct pms_credit *credit, const struct pms_row_shape *shape,
			       unsigned hardware_count, unsigned software_count)
{
	const struct pms_call *call = credit->call;
	size_t offset = shape->idle_offset & credit->idle;
	uint64_t self_time;

	pms_assert(call->children <= call->descendants);
	pms_assert(!credit->is_usual || (!call->traits.any && call->row->nesting.any == 1));
	if (credit->is_usual)
		call->row->nesting.any = 0;
	else
		call->row->nesting.any -= credit->weight;
	self_time = pms_credit_lane(credit, pms_row_lane(call->row, offset + 1), 0, 1);
	if (hardware_count)
		pms_credit_events(credit, PMS_HARDWARE, offset + shape->hardware_at, 1,
				  hardware_count, self_time);
	if (software_count)
		pms_credit_events(credit, PMS_SOFTWARE, offset + shape->software_at,
				  shape->software_column, software_count, self_time);
	credit->parent->children++;
	credit->parent->descendants += call->descendants + 1;
}
