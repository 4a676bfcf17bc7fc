/* The tables of totals: for each thread, and for system-wide units. */
#include <math.h>

#include "render/page.h"
#include "tool.h"

#define LISTED_THREADS 16
/* An event that ran for less than this share of a thread's time was multiplexed, and is scaled
 * up. */
#define FULL_COVERAGE 0.99

/* One row of either table, by the profile's events. NAN is not measured. */
struct totals_row {
	char *label;
	double values[PROFILE_EVENTS_MAX], outside[PROFILE_EVENTS_MAX];
	bool is_estimate[PROFILE_EVENTS_MAX];
	double open_time;
};

static struct totals_row *add_row(struct totals_row **rows, size_t *count, char *label)
{
	struct totals_row *row;

	*rows = lengthen(*rows, count, *count + 1, sizeof(*row));
	row = &(*rows)[*count - 1];
	row->label = label;
	for (size_t i = 0; i < PROFILE_EVENTS_MAX; i++)
		row->values[i] = row->outside[i] = NAN;
	return row;
}

static void add_event(struct page *page, struct grid *grid, const struct totals_row *rows,
		      int event)
{
	const char *name = page->profile->events[event].name;
	bool has_outside = false;
	struct grid_column *column;

	for (size_t i = 0; i < grid->row_count; i++)
		has_outside |= !isnan(rows[i].outside[event]);
	column = grid_add_column(grid, has_outside ? name : "", has_outside ? "all" : name, false);
	for (size_t i = 0; i < grid->row_count; i++)
		grid_set(column, i,
			 cost_text(page, event, rows[i].values[event], rows[i].is_estimate[event]));
	column = grid_add_column(grid, name, "outside %", false);
	for (size_t i = 0; i < grid->row_count && has_outside; i++)
		grid_set(column, i,
			 percent_text(page, rows[i].outside[event], rows[i].values[event], false));
	page->has_outside |= has_outside;
}

static void add_metric(struct page *page, struct grid *grid, const struct totals_row *rows,
		       const struct evaluator *evaluator)
{
	const struct metric *metric = evaluator->metric;
	struct grid_column *column =
		grid_add_column(grid, *metric->unit ? metric->name : "",
				*metric->unit ? metric->unit : metric->name, false);

	for (size_t i = 0; i < grid->row_count; i++) {
		bool is_estimate = false;

		for (size_t k = 0; k < evaluator->count; k++)
			is_estimate |= evaluator->steps[k].event >= 0 &&
				       rows[i].is_estimate[evaluator->steps[k].event];
		grid_set(column, i,
			 metric_text(page, metric, evaluator_run(evaluator, rows[i].values, NAN),
				     is_estimate));
	}
}

static void add_open_shares(struct page *page, struct grid *grid, const struct totals_row *rows)
{
	int time = page->rollup.time;
	struct grid_column *column;
	bool has_any = false;

	for (size_t i = 0; i < grid->row_count; i++)
		has_any |= rows[i].open_time > 0;
	if (!has_any || time < 0)
		return;
	column = grid_add_column(grid, page->profile->events[time].name, "open %", false);
	/* An open call may have begun before the last reset, and so before the thread's total. */
	for (size_t i = 0; i < grid->row_count; i++)
		grid_set(column, i,
			 percent_text(page, fmin(rows[i].open_time, rows[i].values[time]),
				      rows[i].values[time], false));
	page->has_open_share = true;
}

/* Frees the rows. */
static void print_rows(struct page *page, struct totals_row *rows, size_t count, bool is_system)
{
	const struct profile *profile = page->profile;
	struct grid grid = {.row_count = count};
	struct grid_column *column =
		grid_add_column(&grid, "", is_system ? "unit" : "thread", true);
	struct evaluator evaluator;

	for (size_t i = 0; i < count; i++)
		grid_set(column, i, rows[i].label);
	for (int event = 0; event < (int)profile->event_count; event++)
		if (event == page->rollup.time || (profile->events[event].source &&
						   profile->events[event].is_system == is_system))
			add_event(page, &grid, rows, event);
	TABLE_EACH(profile->metrics, metric) {
		evaluator_init(&evaluator, profile, metric);
		if (evaluator.is_system == is_system && !evaluator.needs_calls &&
		    !evaluator.lacks_event)
			add_metric(page, &grid, rows, &evaluator);
	}
	add_open_shares(page, &grid, rows);
	print_title(page->view, format_text(is_system ? "System-wide" : "Whole threads"));
	page_print(page, &grid, 0);
	free(rows);
}

static void fill_from_thread(const struct page *page, struct totals_row *row,
			     const struct thread *thread, double open_time)
{
	size_t time = page->rollup.time;
	double lasted = time < thread->total_count ? (double)thread->totals[time].covered : 0;

	row->open_time = open_time;
	for (size_t i = 0; i < thread->total_count; i++) {
		const struct thread_total *total = &thread->totals[i];

		if (!total->measured || !total->covered)
			continue;
		row->is_estimate[i] = (double)total->covered < FULL_COVERAGE * lasted;
		row->values[i] = (double)total->total *
				 (row->is_estimate[i] ? lasted / (double)total->covered : 1);
		/* Under sampling, `outside` would include hooked calls that were only counted. */
		if (!total->lacks_outside && !row->is_estimate[i] && !page->rollup.has_estimates)
			row->outside[i] = (double)total->outside;
	}
}

static double open_time_of(const struct profile *profile, const struct thread *thread)
{
	double sum = 0;

	TABLE_EACH(profile->had_open_time ? thread->rows : NULL, row)
		sum += (double)rare_of(&row->figures)->open_time.self;
	return sum;
}

void print_thread_totals(struct page *page, const struct section *section)
{
	size_t count = 0, threads = 0, most = PMS_MIN(page->view->row_limit, LISTED_THREADS);
	struct totals_row *rows = NULL;
	struct thread sum = {0};
	double open_time = 0;

	for (size_t i = 0; i < section->thread_count; i++) {
		const struct thread *thread = section->threads[i];

		if (!thread->total_count)
			continue;
		if (threads++ < most)
			fill_from_thread(
				page, add_row(&rows, &count, thread_label(page->profile, thread)),
				thread, open_time_of(page->profile, thread));
		open_time += open_time_of(page->profile, thread);
		add_count(&sum.count, thread->count);
		for (size_t event = 0; event < thread->total_count; event++)
			thread_add_total(&sum, event, &thread->totals[event]);
	}
	if (threads > 1)
		fill_from_thread(page, add_row(&rows, &count, format_text("all %lu", sum.count)),
				 &sum, open_time);
	if (count)
		print_rows(page, rows, count, false);
	free(sum.totals);
}

/* Adds the unit's counts, scaled to `time`. Units count at once, so a sum uses the longest time. */
static void add_unit(const struct page *page, struct totals_row *row, const struct unit *unit,
		     uint64_t time)
{
	double scale = unit->time ? (double)time / (double)unit->time : 1;

	for (size_t i = 0; i < unit->value_count; i++) {
		if (unit->values[i] == NOT_READ)
			continue;
		row->values[i] = (isnan(row->values[i]) ? 0 : row->values[i]) +
				 (double)unit->values[i] * scale;
		row->is_estimate[i] |= FULL_COVERAGE * scale > 1;
	}
	if (page->rollup.time >= 0)
		row->values[page->rollup.time] = (double)time;
}

static char *unit_label(const struct profile *profile, const struct unit *unit, const char *name)
{
	char *process = process_label(profile, unit->process);
	char *label = profile->processes->hh.next ? format_text("%s (%s)", name, process)
						  : format_text("%s", name);

	free(process);
	return label;
}

/* Adds the units of one report and their sum, and returns the next report's first. Reports are not
 * summed, because two may have counted the same machine at once. */
static const struct unit *add_units(const struct page *page, struct totals_row **rows,
				    size_t *count, const struct unit *first)
{
	const struct unit *end = first;
	struct totals_row *sum;
	uint64_t longest = 0;

	for (; end && end->process == first->process; end = end->hh.next) {
		add_unit(page, add_row(rows, count, unit_label(page->profile, end, end->name)), end,
			 end->time);
		longest = PMS_MAX(longest, end->time);
	}
	if (first->hh.next == end)
		return end;
	sum = add_row(rows, count, unit_label(page->profile, first, "all"));
	for (; first != end; first = first->hh.next)
		add_unit(page, sum, first, longest);
	return end;
}

void print_system(struct page *page)
{
	struct totals_row *rows = NULL;
	size_t count = 0;

	for (const struct unit *unit = page->profile->units; unit;)
		unit = add_units(page, &rows, &count, unit);
	if (count)
		print_rows(page, rows, count, true);
}
