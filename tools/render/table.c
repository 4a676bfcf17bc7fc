/* The main table: a line for each callee, or each module. */
#include <math.h>

#include "render/page.h"
#include "render/units.h"
#include "tool.h"

/* Below this share of a row's time, the table says how much of it an event covered. */
#define FULL_COVERAGE 0.99

struct table {
	struct page *page;
	const struct rollup *rollup;
	const struct section *section;
	struct grid grid;
	/* What the column being filled is about. */
	int event;
	struct evaluator evaluator;
};

/* Each gives a cell's text, or NULL for a blank. */
typedef char *cell_maker(struct table *table, const struct line *line, struct sums sums);

/* Under sampling, a mean is as much an estimate as a sum is. */
static bool is_sampled(const struct table *table, const struct line *line)
{
	return line_is_estimate(table->rollup, line, table->rollup->time);
}

static char *flag_noise(struct table *table, const struct line *line, char *text)
{
	bool is_noise = line_is_noise(table->rollup, line, table->event);
	char *marked = format_text("%s%s", is_noise ? "?" : "", text);

	table->page->has_noise |= is_noise;
	free(text);
	return marked;
}

static char *flag_part(struct table *table, const struct line *line, char *text)
{
	struct sums time = figures_sums(&line->figures, table->rollup->time);
	bool is_part = table->page->profile->has_auto_sampling && time.measured && *text != '-' &&
		       line->figures.calls > time.measured + time.idle + line->figures.open;
	char *marked = format_text("%s%s", is_part ? ">" : "", text);

	table->page->has_lower_bounds |= is_part;
	free(text);
	return marked;
}

static char *self_over(struct table *table, const struct line *line, struct sums sums, uint64_t per)
{
	double mean = sums.measured && per ? (double)sums.self / (double)per : NAN;

	return flag_noise(table, line,
			  cost_text(table->page, table->event, mean, is_sampled(table, line)));
}

static char *scaled_count(struct table *table, const struct line *line, uint64_t count)
{
	double scale = rollup_scale(table->rollup, &line->figures, table->event);

	return estimate_text(table->page,
			     format_count(scale > 1 ? to_count((double)count * scale) : count),
			     scale > 1);
}

#define MAYBE_UNUSED __attribute__((unused))
#define CELL(name)                                                                                 \
	static char *name(MAYBE_UNUSED struct table *table, MAYBE_UNUSED const struct line *line,  \
			  MAYBE_UNUSED struct sums sums)

CELL(name_cell)
{
	return format_text("%s", line->label);
}

CELL(module_cell)
{
	return format_text("%s", line->module);
}

CELL(calls_cell)
{
	return format_count(line->figures.calls);
}

CELL(call_rate_cell)
{
	return cost_text(table->page, -1, line->call_rate, false);
}

CELL(item_rate_cell)
{
	double scale = rollup_scale(table->rollup, &line->figures, table->event);

	if (!line->has_items)
		return NULL;
	return cost_text(table->page, -1,
			 sums.measured || sums.idle ? line->item_rate * scale : NAN, scale > 1);
}

CELL(idle_cell)
{
	return sums.idle ? scaled_count(table, line, sums.idle) : NULL;
}

CELL(items_cell)
{
	if (!line->has_items)
		return NULL;
	return sums.measured || sums.idle ? scaled_count(table, line, sums.items)
					  : cost_text(table->page, -1, NAN, false);
}

CELL(open_cell)
{
	return line->figures.open ? format_count(line->figures.open) : NULL;
}

CELL(missed_cell)
{
	uint64_t read = sums.measured + sums.idle + line->figures.open;

	return read < line->figures.calls ? format_count(line->figures.calls - read) : NULL;
}

/* For a counter, only what it missed beyond the clock. Reports that have `covered` say it better.
 */
CELL(counter_missed_cell)
{
	if (sums.covered ||
	    figures_sums(&line->figures, table->rollup->time).measured <= sums.measured)
		return NULL;
	return missed_cell(table, line, sums);
}

CELL(covered_cell)
{
	double raw = (double)line->raw_time;

	if (!sums.covered || (double)sums.covered >= FULL_COVERAGE * raw)
		return NULL;
	table->page->has_coverage = true;
	return (double)sums.covered < raw / 100
		       ? format_text("<1%%")
		       : format_text("%.0f%%", 100 * (double)sums.covered / raw);
}

CELL(self_cell)
{
	return flag_noise(
		table, line,
		flag_part(table, line,
			  cost_text(table->page, table->event,
				    line_self(table->rollup, line, table->event),
				    line_is_estimate(table->rollup, line, table->event))));
}

/* One estimate in the sum makes every share one. */
CELL(share_cell)
{
	return percent_text(table->page, line_self(table->rollup, line, table->event),
			    table->section->all_self, table->section->has_estimates);
}

CELL(total_cell)
{
	return flag_part(table, line,
			 cost_text(table->page, table->event,
				   line_total(table->rollup, line, table->event),
				   is_sampled(table, line)));
}

CELL(per_call_cell)
{
	return self_over(table, line, sums, sums.measured);
}

CELL(per_item_cell)
{
	return line->has_items ? self_over(table, line, sums, sums.items) : NULL;
}

CELL(batch_cell)
{
	if (!line->has_items)
		return NULL;
	return cost_text(table->page, -1,
			 sums.measured ? (double)sums.items / (double)sums.measured : NAN,
			 is_sampled(table, line));
}

CELL(metric_cell)
{
	return metric_text(table->page, table->evaluator.metric,
			   evaluator_run_on_row(&table->evaluator, table->page->profile,
						&line->figures, line->has_items),
			   is_sampled(table, line));
}

CELL(item_metric_cell)
{
	return line->has_items ? metric_cell(table, line, sums) : NULL;
}

CELL(call_metric_cell)
{
	return line->has_items ? NULL : metric_cell(table, line, sums);
}

static void add_column(struct table *table, const char *group, const char *title, cell_maker *make)
{
	struct grid_column *column = grid_add_column(&table->grid, group, title,
						     make == name_cell || make == module_cell);

	for (size_t i = 0; i < table->grid.row_count; i++) {
		const struct line *line = table->section->lines[i];

		grid_set(column, i, make(table, line, figures_sums(&line->figures, table->event)));
	}
}

static void add_time_columns(struct table *table)
{
	bool only_leaves = true;

	TABLE_EACH(table->section->callees, line) {
		struct sums sums = figures_sums(&line->figures, table->event);

		only_leaves &= sums.total == sums.self;
	}
	add_column(table, "", "self", self_cell);
	add_column(table, "", "%", share_cell);
	if (table->rollup->query.by == BY_MODULE)
		return;
	if (!only_leaves)
		add_column(table, "", "total", total_cell);
	add_column(table, "self time", "/call", per_call_cell);
	add_column(table, "self time", "/item", per_item_cell);
	if (table->page->view->with_rates)
		add_column(table, "items", "/s", item_rate_cell);
	else
		add_column(table, "items", "all", items_cell);
	add_column(table, "items", "/call", batch_cell);
	add_column(table, "", "idle", idle_cell);
	add_column(table, "", "open", open_cell);
	add_column(table, "", "untimed", missed_cell);
}

static void add_event_columns(struct table *table, const struct event *event)
{
	if (table->rollup->query.by == BY_MODULE) {
		add_column(table, event->name, "self", self_cell);
	} else {
		add_column(table, event->name, "/call", per_call_cell);
		add_column(table, event->name, "/item", per_item_cell);
		add_column(table, event->name, "unread", counter_missed_cell);
	}
	add_column(table, event->name, "covered", covered_cell);
}

static void add_metric_columns(struct table *table, const struct metric *metric)
{
	char *per_call = metric_unit(metric, false);

	evaluator_init(&table->evaluator, table->page->profile, metric);
	if (!table->evaluator.lacks_event && strcmp(per_call, metric->unit) != 0) {
		add_column(table, metric->name, per_call, call_metric_cell);
		add_column(table, metric->name, metric->unit, item_metric_cell);
	} else if (!table->evaluator.lacks_event && !table->evaluator.is_system) {
		add_column(table, *per_call ? metric->name : "",
			   *per_call ? per_call : metric->name, metric_cell);
	}
	free(per_call);
}

static void add_metrics(struct table *table)
{
	static const struct metric ipc = {
		.name = "IPC", .unit = "", .formula = "instructions / cycles"};
	const struct profile *profile = table->page->profile;

	TABLE_EACH(profile->metrics, metric)
		add_metric_columns(table, metric);
	if (!metric_find(profile, ipc.name) && profile_find_event(profile, "cycles") >= 0 &&
	    profile_find_event(profile, "instructions") >= 0)
		add_metric_columns(table, &ipc);
}

static bool has_several_modules(const struct table *table)
{
	for (size_t i = 1; i < table->grid.row_count; i++)
		if (table->section->lines[i]->module != table->section->lines[0]->module)
			return true;
	return false;
}

void print_table(struct page *page, const struct section *section)
{
	struct table table = {.page = page, .rollup = &page->rollup, .section = section};
	bool by_module = page->rollup.query.by == BY_MODULE;

	table.grid.row_count = page_rows(page, section);
	table.event = page->rollup.time;
	add_column(&table, "", by_module ? "module" : "callee", name_cell);
	if (!by_module && has_several_modules(&table))
		add_column(&table, "", "module", module_cell);
	add_column(&table, "", "calls", calls_cell);
	if (page->view->with_rates)
		add_column(&table, "", "calls/s", call_rate_cell);
	if (table.event >= 0)
		add_time_columns(&table);
	for (table.event = 0; table.event < (int)page->profile->event_count; table.event++)
		if (event_is_in_rows(&page->profile->events[table.event]) &&
		    table.event != page->rollup.time)
			add_event_columns(&table, &page->profile->events[table.event]);
	if (!by_module)
		add_metrics(&table);
	page_print(page, &table.grid, section->line_count);
}
