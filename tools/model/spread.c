#include "model/spread.h"

#include <math.h>

#include "model/rollup.h"
#include "tool.h"

static void add_line(const struct rollup *rollup, const struct section *section,
		     const struct line *line)
{
	double time = line_self(rollup, line, rollup->time);
	uint64_t self = to_count(time);

	if (!isnan(time))
		callee_add_spread((struct callee *)line->callee,
				  &(struct spread){1, self, self, self, section->process});
}

static void add_to_sum(struct thread *sum, const struct thread *thread)
{
	add_count(&sum->count, thread->count);
	for (size_t i = 0; i < thread->total_count; i++)
		thread_add_total(sum, i, &thread->totals[i]);
	TABLE_EACH(thread->rows, row)
		figures_add(&thread_row(sum, row->node)->figures, &row->figures);
}

/* Moves the figures of the earlier sum, which is cheaper than adding them. */
static void take_over(struct thread *sum, struct thread *earlier)
{
	UT_hash_handle place = sum->hh;

	*sum = *earlier;
	sum->hh = place;
	*earlier = (struct thread){.hh = earlier->hh};
}

void spread_fold_if_many(struct profile *profile)
{
	struct thread *sum, *all;

	if (profile->process_count <= PROFILE_PROCESSES_APART || profile->keeps_all_apart)
		return;
	profile->is_folded = true;
	rollup_visit_processes(profile, add_line);
	all = profile->threads;
	profile->threads = NULL;
	sum = profile_thread(profile, (struct thread){0});
	TABLE_EACH(all, thread)
		if (!thread->process)
			take_over(sum, thread);
	TABLE_EACH(all, thread)
		add_to_sum(sum, thread);
	FREE_TABLE(all, thread_free(element));
}

void spread_finish(struct profile *profile)
{
	if (!profile->has_spreads)
		rollup_visit_processes(profile, add_line);
	profile->has_spreads = true;
}
