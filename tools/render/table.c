/* The main table: a line for each callee or module, with the fixed columns and then the metrics. */
#include <math.h>

#include "render/cells.h"
#include "render/columns.h"
#include "render/samples.h"
#include "tool.h"

struct table {
	struct page *page;
	const struct section *section;
	struct grid grid;
};

static struct record record_at(const struct table *table, size_t row, int event)
{
	const struct line *line = table->section->lines[row];

	return (struct record){.page = table->page,
			       .section = table->section,
			       .line = line,
			       .figures = &line->figures,
			       .event = event};
}

/* Under Valgrind, the clock counts instructions. */
static const char *worded(const struct table *table, const char *title)
{
	if (!table->page->profile->by_valgrind)
		return title;
	return strcmp(title, "self time") == 0	 ? "self instructions"
	       : strcmp(title, "idle time") == 0 ? "idle total"
						 : title;
}

/* Fills the columns row by row, because a large table's lines are far apart in memory. */
static void add_columns(struct table *table, enum column_group group, int event)
{
	struct record record = {.page = table->page, .section = table->section, .event = event};
	size_t first = table->grid.column_count, count = 0;
	const struct column *column = NULL;
	struct filler {
		char *(*cell)(const struct record *record);
	} *fillers = NULL;

	while ((column = columns_next_in_table(column, &record, group))) {
		const char *heading = group == TABLE_EVENT
					      ? table->page->profile->events[event].name
					      : column->table.heading;

		grid_add_column(&table->grid, heading ? worded(table, heading) : "",
				worded(table, column->table.title), column->table.is_text);
		LENGTHEN(fillers, count, count + 1);
		fillers[count - 1].cell = column->table.cell;
	}
	for (size_t row = 0; row < table->grid.row_count; row++) {
		section_prefetch(table->section, row);
		record = record_at(table, row, event);
		for (size_t i = 0; i < count; i++)
			grid_set(&table->grid.columns[first + i], row, fillers[i].cell(&record));
	}
	free(fillers);
}

/* Whether one of the metric's events is within the probes' noise in this row. */
static bool reads_noise(const struct evaluator *evaluator, const struct record *record)
{
	for (size_t i = 0; i < evaluator->count; i++)
		if (evaluator->steps[i].event >= 0 &&
		    line_is_noise(&record->page->rollup, record->line, evaluator->steps[i].event))
			return true;
	return false;
}

enum metric_rows { ALL_ROWS, ROWS_WITH_ITEMS, ROWS_WITHOUT_ITEMS };

static void add_metric_column(struct table *table, const struct evaluator *evaluator,
			      const char *unit, enum metric_rows rows)
{
	const char *name = evaluator->metric->name;
	struct grid_column *cells =
		grid_add_column(&table->grid, *unit ? name : "", *unit ? unit : name, false);

	for (size_t i = 0; i < table->grid.row_count; i++) {
		struct record record = record_at(table, i, table->page->rollup.time);
		bool has_items = record.line->has_items;
		double value;
		char *text;

		if (rows == (has_items ? ROWS_WITHOUT_ITEMS : ROWS_WITH_ITEMS))
			continue;
		value = evaluator_run_on_row(evaluator, table->page->profile, record.figures,
					     has_items);
		text = metric_text(table->page, evaluator->metric, value,
				   record_is_sampled(&record));
		grid_set(cells, i,
			 mark_text(text, "?", isfinite(value) && reads_noise(evaluator, &record),
				   &table->page->has_noise));
	}
}

/* A metric whose unit is per item gets a second column, per call, for the rows without items. */
static void add_metric(struct table *table, const struct metric *metric)
{
	char *per_call = metric_unit(metric, false);
	struct evaluator evaluator;

	evaluator_init(&evaluator, table->page->profile, metric);
	if (!evaluator.lacks_event && strcmp(per_call, metric->unit) != 0) {
		add_metric_column(table, &evaluator, per_call, ROWS_WITHOUT_ITEMS);
		add_metric_column(table, &evaluator, metric->unit, ROWS_WITH_ITEMS);
	} else if (!evaluator.lacks_event && !evaluator.is_system) {
		add_metric_column(table, &evaluator, per_call, ALL_ROWS);
	}
	free(per_call);
}

static void add_metrics(struct table *table)
{
	static const struct metric ipc = {
		.name = "IPC", .unit = "", .formula = "instructions / cycles"};
	const struct profile *profile = table->page->profile;

	TABLE_EACH(profile->metrics, metric)
		add_metric(table, metric);
	if (!metric_find(profile, ipc.name) && profile_find_event(profile, "cycles") >= 0 &&
	    profile_find_event(profile, "instructions") >= 0)
		add_metric(table, &ipc);
}

void print_table(struct page *page, const struct section *section)
{
	struct table table = {page, section, {.row_count = page_rows(page, section)}};
	int time = page->rollup.time, samples = page->rollup.samples;

	if (samples >= 0)
		add_sample_columns(page, section, &table.grid);
	else
		add_columns(&table, TABLE_ROW, time);
	if (time >= 0 && samples < 0)
		add_columns(&table, TABLE_TIME, time);
	for (int event = 0; event < (int)page->profile->event_count; event++)
		if (event != time && event != samples &&
		    event_is_in_rows(&page->profile->events[event]))
			add_columns(&table, TABLE_EVENT, event);
	if (page->rollup.query.by != BY_MODULE)
		add_metrics(&table);
	page_print(page, &table.grid, section->line_count);
	if (samples < 0)
		print_untimed(page, section);
	print_twins(page, section);
}
