#include "stats/fold.h"

#include "segment/figures.h"
#include "segment/process.h"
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

bool pms_fold_rows(struct pms_row_table *sums, struct pms_list *rows)
{
	struct pms_row *row;

	PMS_ARENA_EACH(&pms_arena, rows, row, sizeof(*row))
		if (!row_at(row_ref) || !choose_sum(sums, row))
			return false;
	while ((row = row_at(rows->first))) {
		add_to_sum(row);
		rows->first = row->next;
		pms_rows_free(row);
	}
	rows->last = 0;
	return true;
}
