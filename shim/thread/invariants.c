#include "thread/invariants.h"

#ifdef PMS_ASSERTIONS
#define IS_CHECKED true
#else
#define IS_CHECKED false
#endif

/* Sums over the time lanes of a thread's rows, or over its open calls. */
struct sums {
	uint64_t self, measured, children, open;
};

static void add_row(struct sums *sums, const struct pms_row *row)
{
	const struct pms_setup_record *setup = pms_arena_at(&pms_arena, row->setup, sizeof(*setup));
	uint64_t measured = 0;

	for (unsigned idle = 0; setup->words && idle <= !!(row->flags & PMS_ROW_IDLE); idle++) {
		const struct pms_lane_sums *time = pms_row_lane(row, 1 + idle * setup->words);

		pms_assert(time->nested <= time->measured);
		sums->self += time->cells[0].self;
		sums->children += time->children;
		measured += time->measured;
		/* No event measures a call that the clock did not. */
		for (unsigned i = 1; i < setup->lane_count; i++)
			pms_assert(!setup->lanes[i].count ||
				   pms_row_lane(row, setup->lanes[i].at + idle * setup->words)
						   ->measured <= time->measured);
	}
	pms_assert(row->sequence % 2 == 0);
	pms_assert(measured + row->nesting.open <= row->calls);
	sums->measured += measured;
	sums->open += row->nesting.open;
}

void pms_invariants_check(const struct pms_thread *thread)
{
	const struct pms_calls *calls = &thread->calls;
	struct sums rows = {0}, open = {0};
	const struct pms_row *row;

	if (!IS_CHECKED || thread->cold->lost_a_probe)
		return;
	PMS_ARENA_EACH(&pms_arena, thread->cold->rows.list, row, sizeof(*row))
		if (!(row->flags & PMS_ROW_THREAD))
			add_row(&rows, row);
	for (const struct pms_call *call = calls->bottom; call <= calls->top;
	     call = pms_call_above(calls, call)) {
		open.self += call->columns[0].in_children;
		open.children += call->children;
		open.open += call != calls->bottom;
	}
	/* Every tick of a finished call is in the self time of exactly one row, or was given up. */
	pms_assert(rows.self + thread->cold->totals.untimed[0] == open.self);
	/* Every finished call is the child of exactly one call, and inside exactly one open one. */
	pms_assert(rows.measured == rows.children + open.children);
	pms_assert(rows.measured == pms_calls_descendants(calls, calls->bottom));
	pms_assert(rows.open == open.open);
}
