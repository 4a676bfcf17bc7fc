#include "stats/fold.h"

#include "segment/figures.h"
#include "segment/process.h"
#include "segment/trace.h"
#include "stats/detail.h"

static struct pms_row *row_at(pms_ref ref)
{
	return pms_figures_row(&pms_arena, ref);
}

/* A parent row comes before its children on the list, so it has been given its sum already. */
static bool choose_sum(struct pms_row_table *sums, struct pms_row *row)
{
	const struct pms_row *parent = row_at(row->parent);
	struct pms_row model = *row, *sum;

	model.parent = parent ? parent->folded_into : 0;
	sum = pms_rows_find(sums, &model);
	if (!sum)
		sum = pms_rows_add_like(sums, &model, row);
	row->folded_into = sum ? sum->self : 0;
	return sum;
}

static void add_to_sum(const struct pms_row *row)
{
	struct pms_row *sum = row_at(row->folded_into);

	if (!sum || sum->word_count != row->word_count || sum->flags != row->flags)
		return;
	/* The baseline follows the words, and is added too. */
	for (size_t i = 0; i < 2UL * row->word_count; i++)
		pms_row_words(sum)[i] += pms_row_words(row)[i];
	if (row->flags & PMS_ROW_DETAIL)
		pms_detail_fold(pms_row_detail(sum), pms_row_detail(row));
}

/* A trace takes its keys from the rows of its calls. */
static void follow_in_traces(void)
{
	for (unsigned i = 0; i < PMS_TRACES_MAX; i++) {
		const struct pms_trace *trace = pms_trace_at(&pms_arena, pms_header, i);
		unsigned columns = trace ? pms_load(&trace->columns) : 0;
		size_t count = trace ? pms_load(&trace->call_count) : 0;

		/* All of a trace's rows are one thread's, and its last call is never a sum. */
		for (count = PMS_MIN(count, pms_trace_capacity(columns)); count--;) {
			struct pms_traced_call *call = pms_trace_call(trace, columns, count);
			const struct pms_row *row = row_at(call->row);

			if (row && !row->folded_into)
				break;
			if (row)
				call->row = row->folded_into;
		}
	}
}

bool pms_fold_rows(struct pms_row_table *sums, struct pms_list *rows)
{
	struct pms_row *row;

	PMS_ARENA_EACH(&pms_arena, rows, row, sizeof(*row))
		if (!row_at(row_ref) || !choose_sum(sums, row))
			return false;
	follow_in_traces();
	while ((row = row_at(rows->first))) {
		add_to_sum(row);
		rows->first = row->next;
		pms_rows_free(row);
	}
	rows->last = 0;
	return true;
}
