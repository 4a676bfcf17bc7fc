/* How time is spread: over calls, over the sizes of batches, and over processes. */
#include <math.h>

#include "render/page.h"
#include "render/units.h"
#include "tool.h"

/* Tables with several rows for a callee stop after this many callees. */
#define DETAILED_CALLEES 10

static bool is_sampled(const struct page *page, const struct line *line)
{
	return line_is_estimate(&page->rollup, line, page->rollup.time);
}

static void set_time(struct page *page, struct grid_column *column, size_t row, double time,
		     bool is_estimate)
{
	grid_set(column, row, cost_text(page, page->rollup.time, time, is_estimate));
}

static void add_columns(struct grid *grid, const char *const *titles)
{
	for (; *titles; titles++)
		grid_add_column(grid, "", *titles, !grid->column_count);
}

void print_latency(struct page *page, const struct section *section)
{
	struct grid grid = {0};
	size_t row = 0;

	for (size_t i = 0; i < page_rows(page, section); i++)
		grid.row_count += figures_have_latency(&section->lines[i]->figures);
	if (!grid.row_count)
		return;
	add_columns(&grid, (const char *[]){"callee", "measured", NULL});
	for (size_t i = 0; i < PMS_COUNT(percentiles); i++)
		grid_add_column(&grid, "", percentiles[i].name, false);
	for (struct line **line = section->lines; row < grid.row_count; line++) {
		const struct detail *detail = (*line)->figures.detail;

		if (!figures_have_latency(&(*line)->figures))
			continue;
		grid_set(&grid.columns[0], row, format_text("%s", (*line)->label));
		grid_set(&grid.columns[1], row, format_count(detail->calls));
		for (size_t i = 0; i < PMS_COUNT(percentiles); i++)
			set_time(page, &grid.columns[2 + i], row,
				 (double)detail_percentile(detail, percentiles[i].thousandths),
				 is_sampled(page, *line));
		row++;
	}
	print_title(page->view, format_text("Time of a call, with its callees"));
	page_print(page, &grid, 0);
}

/* Returns how many rows the line takes, and fills them from `row` on if the grid has columns. */
typedef size_t row_maker(struct page *page, struct grid *grid, size_t row, const struct line *line);

/* Returns whether callees were left out. */
static bool add_rows(struct page *page, const struct section *section, struct grid *grid,
		     row_maker *make)
{
	size_t row = 0, callees = 0;

	for (size_t i = 0; i < page_rows(page, section); i++) {
		const struct line *line = section->lines[i];

		if (!line->figures.detail || !make(page, &(struct grid){0}, 0, line))
			continue;
		if (callees++ == DETAILED_CALLEES)
			break;
		row += make(page, grid, row, line);
	}
	grid->row_count = row;
	return callees > DETAILED_CALLEES;
}

static void print_rows(struct page *page, const struct section *section, struct grid *grid,
		       row_maker *make)
{
	bool has_more = add_rows(page, section, grid, make);

	page_print(page, grid, 0);
	if (has_more)
		print_wrapped(page->view, format_text("--filter shows this for other callees."));
}

static void set_slow_call(struct page *page, struct grid *grid, size_t row, const struct line *line,
			  const struct slow_call *call)
{
	struct grid_column *column = grid->columns;

	grid_set(column++, row, format_text("%s", line->label));
	set_time(page, column++, row, (double)call->time, false);
	grid_set(column++, row, format_text("%.6f s", (double)call->at_ns / 1e9));
	grid_set(column++, row, line->has_items ? format_count(call->items) : NULL);
	grid_set(column++, row,
		 page->profile->processes->hh.next ? process_label(page->profile, call->process)
						   : NULL);
	for (int event = 0; event < (int)page->profile->event_count; event++, column++) {
		uint64_t value = slow_call_value(call, event);

		if (event == page->rollup.time || !event_is_in_rows(&page->profile->events[event]))
			continue;
		if (value == NOT_READ || page->profile->events[event].in_nanoseconds)
			grid_set(column, row,
				 cost_text(page, event, value == NOT_READ ? NAN : (double)value,
					   false));
		else
			grid_set(column, row, format_count(value));
	}
}

static size_t slow_rows(struct page *page, struct grid *grid, size_t row, const struct line *line)
{
	const struct detail *detail = line->figures.detail;

	for (size_t i = 0; i < detail->slow_count && grid->columns; i++)
		set_slow_call(page, grid, row + i, line, &detail->slowest[i]);
	return detail->slow_count;
}

void print_slowest(struct page *page, const struct section *section)
{
	struct grid grid = {0};

	add_rows(page, section, &grid, slow_rows);
	if (!grid.row_count)
		return;
	add_columns(&grid, (const char *[]){"callee", "time", "ended at", "items", "in", NULL});
	for (size_t i = 0; i < page->profile->event_count; i++)
		grid_add_column(&grid, "", page->profile->events[i].name, false);
	print_title(page->view, format_text("The slowest calls%s",
					    section->has_estimates ? " that were measured" : ""));
	print_rows(page, section, &grid, slow_rows);
}

static void set_batch(struct page *page, struct grid_column *columns, size_t row,
		      const struct line *line, size_t power)
{
	const struct batch *batch = &line->figures.detail->batches[power];

	grid_set(&columns[0], row, format_text("%s", line->label));
	grid_set(&columns[1], row, format_batch(power));
	grid_set(&columns[2], row, format_count(batch->calls));
	set_time(page, &columns[3], row, (double)batch->time / (double)batch->calls,
		 is_sampled(page, line));
	set_time(page, &columns[4], row,
		 batch->items ? (double)batch->time / (double)batch->items : NAN,
		 is_sampled(page, line));
}

static size_t batch_rows(struct page *page, struct grid *grid, size_t row, const struct line *line)
{
	const struct detail *detail = line->figures.detail;
	size_t count = 0;

	for (size_t i = 0; i < detail->batch_count; i++) {
		if (detail->batches[i].calls && grid->columns)
			set_batch(page, grid->columns, row + count, line, i);
		count += detail->batches[i].calls != 0;
	}
	return count;
}

void print_batches(struct page *page, const struct section *section)
{
	struct grid grid = {0};

	add_rows(page, section, &grid, batch_rows);
	if (!grid.row_count)
		return;
	add_columns(&grid, (const char *[]){"callee", "items", "measured", "/call", "/item", NULL});
	print_title(page->view, format_text("Time by size of batch, with callees"));
	print_rows(page, section, &grid, batch_rows);
}

static void set_spread(struct page *page, struct grid_column *columns, size_t row,
		       const struct line *line)
{
	const struct spread *spread = &line->callee->spread;
	double values[] = {(double)spread->least, (double)spread->sum / (double)spread->count,
			   (double)spread->most};

	grid_set(&columns[1], row, format_count(spread->count));
	for (size_t i = 0; i < PMS_COUNT(values); i++)
		set_time(page, &columns[2 + i], row, spread->count ? values[i] : NAN,
			 is_sampled(page, line));
	if (spread->count)
		grid_set(&columns[5], row, process_label(page->profile, spread->slowest));
}

void print_spread(struct page *page, const struct section *section)
{
	struct grid grid = {.row_count = page_rows(page, section)};

	if (!grid.row_count || !rollup_has_spread(&page->rollup))
		return;
	add_columns(&grid, (const char *[]){"callee", "reports", "min", "mean", "max", NULL});
	grid_add_column(&grid, "", "slowest", true);
	for (size_t i = 0; i < grid.row_count; i++) {
		grid_set(&grid.columns[0], i, format_text("%s", section->lines[i]->label));
		set_spread(page, grid.columns, i, section->lines[i]);
	}
	print_title(page->view, format_text("Self time in each %s",
					    *page->profile->longest->rank ? "rank" : "process"));
	page_print(page, &grid, 0);
}
