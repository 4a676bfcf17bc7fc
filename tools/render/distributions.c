/* How time is spread: over calls, over the sizes of batches, and over processes. */
#include <math.h>

#include "render/page.h"
#include "render/units.h"
#include "tool.h"

/* Tables with several rows for a callee stop after this many callees. */
#define DETAILED_CALLEES 10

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
			grid_set(&grid.columns[2 + i], row,
				 call_time_text(page, *line,
						(double)detail_percentile(
							detail, percentiles[i].thousandths),
						1));
		row++;
	}
	print_title(page->view,
		    format_text("%s of a call, with its callees", clock_title(page->profile)));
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

/* What an event read in one call. */
static char *reading_text(struct page *page, const struct line *line, int event, uint64_t value)
{
	if (value == NOT_READ)
		return cost_text(page, event, NAN, false);
	return noise_text(page,
			  page->profile->events[event].in_nanoseconds ? format_time((double)value)
								      : format_count(value),
			  (double)value, sums_call_noise(figures_sums(&line->figures, event)));
}

static void set_slow_call(struct page *page, struct grid *grid, size_t row, const struct line *line,
			  const struct slow_call *call)
{
	struct grid_column *column = grid->columns;

	grid_set(column++, row, format_text("%s", line->label));
	grid_set(column++, row, reading_text(page, line, page->rollup.time, call->time));
	grid_set(column++, row,
		 page->profile->by_valgrind ? NULL
					    : format_text("%.6f s", (double)call->at_ns / 1e9));
	grid_set(column++, row, line->has_items ? format_count(call->items) : NULL);
	grid_set(column++, row,
		 page->profile->process_count > 1 ? process_label(page->profile, call->process)
						  : NULL);
	for (int event = 0; event < (int)page->profile->event_count; event++, column++) {
		if (event == page->rollup.time || !event_is_in_rows(&page->profile->events[event]))
			continue;
		grid_set(column, row,
			 reading_text(page, line, event, slow_call_value(call, event)));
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
	add_columns(&grid, (const char *[]){"callee", profile_clock_name(page->profile), "ended at",
					    "items", "in", NULL});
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
	double calls = (double)batch->calls;

	grid_set(&columns[0], row, format_text("%s", line->label));
	grid_set(&columns[1], row, format_batch(power));
	grid_set(&columns[2], row, format_count(batch->calls));
	grid_set(&columns[3], row, call_time_text(page, line, (double)batch->time / calls, 1));
	grid_set(&columns[4], row,
		 call_time_text(page, line, (double)batch->time / calls,
				(double)batch->items / calls));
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
	print_title(page->view,
		    format_text("%s by size of batch, with callees", clock_title(page->profile)));
	print_rows(page, section, &grid, batch_rows);
}

static void set_spread(struct page *page, struct grid_column *columns, size_t row,
		       const struct line *line)
{
	const struct spread *spread = callee_spread(line->callee);
	double values[] = {(double)spread->least, (double)spread->sum / (double)spread->count,
			   (double)spread->most};

	grid_set(&columns[1], row, format_count(spread->count));
	for (size_t i = 0; i < PMS_COUNT(values); i++)
		grid_set(&columns[2 + i], row,
			 marked_text(
				 page, page->rollup.time,
				 (struct cost){.value = values[i],
					       .noise = line->timing.noise / (double)spread->count,
					       .measured = spread->count,
					       .is_estimate = line->timing.is_estimate}));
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
	print_title(page->view, format_text("Self %s in each %s", profile_clock_name(page->profile),
					    *page->profile->longest->rank ? "rank" : "process"));
	page_print(page, &grid, 0);
}
