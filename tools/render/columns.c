#include "render/columns.h"

#include "render/cells.h"
#include "render/time_values.h"
#include "tool.h"

static struct value count(bool is_known, uint64_t number)
{
	return (struct value){.kind = is_known ? VALUE_COUNT : VALUE_NONE, .number = number};
}

static struct value text(const char *text)
{
	return (struct value){.kind = text ? VALUE_TEXT : VALUE_NONE, .text = text};
}

static struct value allocated_text(char *text)
{
	return (struct value){.kind = VALUE_TEXT, .text = text, .allocated = text};
}

static struct sums sums_of(const struct record *record)
{
	return figures_sums(record->figures, record->event);
}

static bool is_time(const struct record *record)
{
	return record->event == record->page->rollup.time;
}

/* Whether the record's event counts calls, which samples do not. */
static bool is_of_calls(const struct record *record)
{
	return record->event < 0 || record->event != record->page->rollup.samples;
}

static bool has_spread(const struct record *record)
{
	return is_time(record) && callee_spread(record->line->callee)->count;
}

/* The values for CSV and JSON. docs/formats.md defines them. */

#define VALUE(name)                                                                                \
	static struct value name(const struct record *record,                                      \
				 MAYBE_UNUSED const struct column *column)

VALUE(callee_value)
{
	return text(record->line->callee ? record->line->name : NULL);
}

VALUE(module_value)
{
	return text(record->line->module);
}

VALUE(event_value)
{
	return text(record->event < 0 ? NULL : record->page->profile->events[record->event].name);
}

VALUE(calls_value)
{
	return count(line_has_calls(&record->page->rollup, record->line), record->figures->calls);
}

VALUE(measured_value)
{
	return count(is_of_calls(record), sums_of(record).measured);
}

VALUE(items_value)
{
	struct value items =
		count(record->line->callee && is_of_calls(record), sums_of(record).items);

	items.is_null_in_json = !record->line->has_items;
	return items;
}

VALUE(total_value)
{
	return count(sums_of(record).outer || (!is_of_calls(record) && record->line->callee),
		     sums_of(record).total);
}

VALUE(self_value)
{
	return count(sums_of(record).measured || !is_of_calls(record), sums_of(record).self);
}

VALUE(idle_value)
{
	return count(is_of_calls(record), sums_of(record).idle);
}

VALUE(idle_total_value)
{
	return count(is_of_calls(record), sums_of(record).idle_total);
}

VALUE(outer_value)
{
	return count(record->line->callee && is_of_calls(record), sums_of(record).outer);
}

VALUE(open_value)
{
	return count(line_has_calls(&record->page->rollup, record->line), record->figures->open);
}

VALUE(noise_value)
{
	return count(sums_of(record).measured && is_of_calls(record), sums_of(record).noise);
}

VALUE(covered_value)
{
	return count(sums_of(record).covered, sums_of(record).covered);
}

VALUE(symbol_value)
{
	return text(record->line->callee ? record->line->callee->function->symbol : NULL);
}

VALUE(address_value)
{
	return text(record->line->callee ? record->line->callee->function->address : NULL);
}

VALUE(hooked_for_value)
{
	const struct function *function =
		record->line->callee ? record->line->callee->function : NULL;

	return function && function->hooked.is_known
		       ? (struct value){.kind = VALUE_COUNT, .number = function->hooked.longest}
		       : (struct value){.kind = VALUE_NONE};
}

VALUE(pid_value)
{
	return count(record->section->process, record->section->pid);
}

VALUE(tid_value)
{
	struct value tid = count(record->section->process, record->section->tid);

	tid.is_null_in_json = !record->section->tid;
	return tid;
}

VALUE(thread_value)
{
	return text(record->section->thread_name);
}

VALUE(program_value)
{
	return text(record->section->process ? record->section->process->program : NULL);
}

VALUE(host_value)
{
	return text(record->section->host);
}

VALUE(rank_value)
{
	return text(record->section->rank && *record->section->rank ? record->section->rank : NULL);
}

VALUE(path_value)
{
	return allocated_text(branch_path(record->branch));
}

VALUE(percentile_value)
{
	if (!is_time(record) || !figures_have_latency(record->figures))
		return (struct value){0};
	return count(true, detail_percentile(record->figures->detail,
					     percentile_named(column->name)->thousandths));
}

VALUE(reports_value)
{
	return count(is_time(record), callee_spread(record->line->callee)->count);
}

VALUE(self_min_value)
{
	return count(has_spread(record), callee_spread(record->line->callee)->least);
}

VALUE(self_mean_value)
{
	const struct spread *spread = callee_spread(record->line->callee);

	return count(has_spread(record), spread->count ? spread->sum / spread->count : 0);
}

VALUE(self_max_value)
{
	return count(has_spread(record), callee_spread(record->line->callee)->most);
}

VALUE(slowest_value)
{
	if (!has_spread(record))
		return (struct value){0};
	return allocated_text(
		process_label(record->page->profile, callee_spread(record->line->callee)->slowest));
}

VALUE(includes_probe_value)
{
	const struct profile *profile = record->page->profile;

	if (!is_of_calls(record) || (!sums_of(record).measured && !sums_of(record).idle))
		return (struct value){0};
	return (struct value){.kind = VALUE_BOOL,
			      .number = record->page->view->query.raw || !profile->is_calibrated ||
					profile->events[record->event].is_uncalibrated};
}

VALUE(inlined_value)
{
	return count(record->line->callee && record->line->callee->function->is_inlined,
		     record->branch
			     ? figures_sums(record->figures, record->page->rollup.samples).self
			     : record->line->inlined);
}

/* Which views have a column in CSV and JSON. */

static bool lists_samples(const struct page *page)
{
	return page->rollup.samples >= 0;
}

/* Views of intervals have one table each, so the percentiles go in that. */
static bool shows_percentiles(const struct record *record)
{
	return record->page->view->with_rates && record->page->has_latency;
}

static bool is_by_time(const struct page *page)
{
	return page->view->query.by == BY_TIME;
}

static struct value interval_value(const struct record *record, const struct column *column)
{
	const struct process *interval = record->section->process;
	bool is_end = strcmp(column->name, "end") == 0;

	if (!interval)
		return (struct value){0};
	return (struct value){VALUE_COUNT,
			      .number = interval->started_ns + is_end * interval->duration_ns};
}

static bool is_by_thread(const struct page *page)
{
	return page->view->query.by == BY_THREAD;
}

static bool is_by_process(const struct page *page)
{
	return page->view->query.by == BY_PROCESS;
}

static bool names_processes(const struct page *page)
{
	return is_by_thread(page) || is_by_process(page);
}

static bool names_ranks(const struct page *page)
{
	return page->view->query.by >= BY_THREAD;
}

static bool lists_paths(const struct page *page)
{
	return page->view->focus;
}

static bool lists_latency(const struct page *page)
{
	return page->has_latency;
}

static bool lists_spread(const struct page *page)
{
	return page->has_spread && !page->view->focus;
}

/* Which views have a column on the terminal. */

static bool is_counter(const struct record *record)
{
	return !is_time(record);
}

static bool is_of_callees(const struct record *record)
{
	return record->page->view->query.by != BY_MODULE;
}

static bool shows_self(const struct record *record)
{
	return is_time(record) || !is_of_callees(record);
}

static bool shows_unread(const struct record *record)
{
	return is_counter(record) && is_of_callees(record);
}

static bool shows_rates(const struct record *record)
{
	return record->page->view->with_rates && !record->page->profile->by_valgrind;
}

static bool shows_item_rate(const struct record *record)
{
	return is_of_callees(record) && shows_rates(record);
}

static bool shows_item_count(const struct record *record)
{
	return is_of_callees(record) && !shows_rates(record);
}

static bool needs_module(const struct record *record)
{
	struct line *const *lines = record->section->lines;

	for (size_t i = 1; i < page_rows(record->page, record->section); i++)
		if (lines[i]->module != lines[0]->module)
			return true;
	return !is_of_callees(record);
}

/* If no hooked function called another, `total` would only repeat `self`. */
static bool has_callers(const struct record *record)
{
	return record->section->has_callers && is_of_callees(record);
}

/* In the order of the CSV. Scripts depend on that order, so a new CSV column goes after the
 * last. */
static const struct column columns[] = {
	{"callee", callee_value, .in_csv = true, .json = {JSON_ROW, .place = 1},
	 .table = {TABLE_ROW, 1, .title = "callee", .cell = name_cell, .is_shown = is_of_callees,
		   .is_text = true}},
	{"module", module_value, .in_csv = true, .json = {JSON_ROW, .place = 2},
	 .table = {TABLE_ROW, 2, .title = "module", .cell = module_cell, .is_shown = needs_module,
		   .is_text = true}},
	{"event", event_value, .in_csv = true},
	{"calls", calls_value, .in_csv = true, .json = {JSON_ROW, .place = 11},
	 .table = {TABLE_ROW, 3, .title = "calls", .cell = calls_cell}},
	{"measured", measured_value, .in_csv = true, .json = {JSON_EVENT, .place = 1}},
	{"items", items_value, .in_csv = true, .json = {JSON_EVENT, .place = 3},
	 .table = {TABLE_TIME, 11, .heading = "items", .title = "all", .cell = items_cell,
		   .is_shown = shows_item_count}},
	{"total", total_value, .in_csv = true, .json = {JSON_EVENT, .place = 4},
	 .table = {TABLE_TIME, 8, .title = "total", .cell = total_cell, .is_shown = has_callers}},
	{"self", self_value, .in_csv = true, .json = {JSON_EVENT, .place = 5},
	 .table = {TABLE_EVENT, 5, .title = "self", .cell = self_cell, .is_shown = shows_self}},
	{"idle", idle_value, .in_csv = true, .json = {JSON_EVENT, .place = 6},
	 .table = {TABLE_TIME, 14, .title = "idle", .cell = idle_cell, .is_shown = is_of_callees}},
	{"idle_total", idle_total_value, .in_csv = true, .json = {JSON_EVENT, .place = 7},
	 .table = {TABLE_TIME, 15, .title = "idle time", .cell = idle_time_cell,
		   .is_shown = is_of_callees}},
	{"outer", outer_value, .in_csv = true, .json = {JSON_EVENT, .place = 2}},
	{"open", open_value, .in_csv = true, .json = {JSON_ROW, .place = 12},
	 .table = {TABLE_TIME, 16, .title = "open", .cell = open_cell, .is_shown = is_of_callees}},
	{"symbol", symbol_value, .in_csv = true, .json = {JSON_ROW, .place = 3}},
	{"address", address_value, .in_csv = true, .json = {JSON_ROW, .place = 4}},
	{"pid", pid_value, .is_listed = names_processes, .in_csv = true,
	 .json = {JSON_ROW, .place = 8}},
	{"tid", tid_value, .is_listed = is_by_thread, .in_csv = true,
	 .json = {JSON_ROW, .place = 9}},
	{"thread", thread_value, .is_listed = is_by_thread, .in_csv = true,
	 .json = {JSON_ROW, .place = 10}},
	{"program", program_value, .is_listed = is_by_process, .in_csv = true},
	{"host", host_value, .is_listed = names_processes, .in_csv = true,
	 .json = {JSON_ROW, .place = 6}},
	{"rank", rank_value, .is_listed = names_ranks, .in_csv = true,
	 .json = {JSON_ROW, .place = 5}},
	{"path", path_value, .is_listed = lists_paths, .in_csv = true},
	{"p50", percentile_value, .is_listed = lists_latency, .in_csv = true,
	 .json = {JSON_LATENCY, .place = 1}},
	{"p99", percentile_value, .is_listed = lists_latency, .in_csv = true,
	 .json = {JSON_LATENCY, .place = 2}},
	{"p99.9", percentile_value, .is_listed = lists_latency, .in_csv = true,
	 .json = {JSON_LATENCY, .place = 3}},
	{"max", percentile_value, .is_listed = lists_latency, .in_csv = true,
	 .json = {JSON_LATENCY, .place = 4}},
	{"reports", reports_value, .is_listed = lists_spread, .in_csv = true,
	 .json = {JSON_SPREAD, .place = 1}},
	{"self_min", self_min_value, .is_listed = lists_spread, .in_csv = true,
	 .json = {JSON_SPREAD, .place = 2, .key = "min"}},
	{"self_mean", self_mean_value, .is_listed = lists_spread, .in_csv = true,
	 .json = {JSON_SPREAD, .place = 3, .key = "mean"}},
	{"self_max", self_max_value, .is_listed = lists_spread, .in_csv = true,
	 .json = {JSON_SPREAD, .place = 4, .key = "max"}},
	{"slowest", slowest_value, .is_listed = lists_spread, .in_csv = true},
	{"includes_probe", includes_probe_value, .in_csv = true, .json = {JSON_EVENT, .place = 10}},
	{"noise", noise_value, .in_csv = true, .json = {JSON_EVENT, .place = 8}},
	{"call_noise", call_noise_value, .in_csv = true,
	 .json = {JSON_LATENCY, .place = 5, .key = "noise"}},
	{"open_self", open_self_value, .in_csv = true, .json = {JSON_ROW, .place = 13},
	 .table = {TABLE_TIME, 17, .title = "open self", .cell = open_time_cell}},
	{"open_total", open_total_value, .in_csv = true, .json = {JSON_ROW, .place = 14}},
	{"untimed_reasons", untimed_value, .in_csv = true},
	{"self_estimate", self_estimate_value, .in_csv = true, .json = {JSON_ROW, .place = 15}},
	{"self_error", self_error_value, .in_csv = true, .json = {JSON_ROW, .place = 16},
	 .table = {TABLE_TIME, 6, .title = "±", .cell = error_cell}},
	{"total_estimate", total_estimate_value, .in_csv = true, .json = {JSON_ROW, .place = 17}},
	{"in_skipped", in_skipped_value, .in_csv = true, .json = {JSON_ROW, .place = 18}},
	{"inlined", inlined_value, .is_listed = lists_samples, .in_csv = true,
	 .json = {JSON_ROW, .place = 30}},
	{"hooked_for", hooked_for_value, .in_csv = true},
	{"start", interval_value, .is_listed = is_by_time, .in_csv = true,
	 .json = {JSON_ROW, .place = 40}},
	{"end", interval_value, .is_listed = is_by_time, .in_csv = true,
	 .json = {JSON_ROW, .place = 41}},

	/* Not in CSV. JSON has "program" under --by thread too. */
	{"program", program_value, .is_listed = names_processes, .json = {JSON_ROW, .place = 7}},
	{"covered", covered_value, .json = {JSON_EVENT, .place = 9},
	 .table = {TABLE_EVENT, 20, .title = "covered", .cell = covered_cell,
		   .is_shown = is_counter}},

	/* Only on the terminal. */
	{.table = {TABLE_TIME, 50, .heading = "with callees", .title = "p50", .cell = median_cell,
		   .is_shown = shows_percentiles}},
	{.table = {TABLE_TIME, 51, .heading = "with callees", .title = "p99", .cell = p99_cell,
		   .is_shown = shows_percentiles}},
	{.table = {TABLE_TIME, 52, .heading = "with callees", .title = "max", .cell = longest_cell,
		   .is_shown = shows_percentiles}},
	{.table = {TABLE_ROW, 4, .title = "calls/s", .cell = call_rate_cell,
		   .is_shown = shows_rates}},
	{.table = {TABLE_TIME, 7, .title = "%", .cell = share_cell}},
	{.table = {TABLE_EVENT, 9, .heading = "self time", .title = "/call", .cell = per_call_cell,
		   .is_shown = is_of_callees}},
	{.table = {TABLE_EVENT, 10, .heading = "self time", .title = "/item", .cell = per_item_cell,
		   .is_shown = is_of_callees}},
	{.table = {TABLE_TIME, 12, .heading = "items", .title = "/s", .cell = item_rate_cell,
		   .is_shown = shows_item_rate}},
	{.table = {TABLE_TIME, 13, .heading = "items", .title = "/call", .cell = batch_cell,
		   .is_shown = is_of_callees}},
	{.table = {TABLE_TIME, 18, .title = "untimed", .cell = untimed_cell,
		   .is_shown = is_of_callees}},
	{.table = {TABLE_EVENT, 19, .title = "unread", .cell = unread_cell,
		   .is_shown = shows_unread}},
};

static const struct column *const end = columns + PMS_COUNT(columns);

static bool is_listed(const struct column *column, const struct page *page)
{
	return !column->is_listed || column->is_listed(page);
}

const struct column *columns_next_in_csv(const struct column *previous, const struct page *page)
{
	for (const struct column *column = previous ? previous + 1 : columns; column < end;
	     column++)
		if (column->in_csv && is_listed(column, page))
			return column;
	return NULL;
}

const struct column *columns_next_in_json(const struct column *previous, const struct page *page,
					  enum column_group group)
{
	int after = previous ? previous->json.place : 0;
	const struct column *next = NULL;

	for (const struct column *column = columns; column < end; column++)
		if (column->json.group == group && column->json.place > after &&
		    (!next || column->json.place < next->json.place) &&
		    (group != JSON_ROW || is_listed(column, page)))
			next = column;
	return next;
}

static bool is_shown(const struct column *column, const struct record *record,
		     enum column_group group)
{
	bool is_in_group = column->table.group == group ||
			   (column->table.group == TABLE_EVENT && group == TABLE_TIME);

	return is_in_group && (!column->table.is_shown || column->table.is_shown(record));
}

const struct column *columns_next_in_table(const struct column *previous,
					   const struct record *record, enum column_group group)
{
	int after = previous ? previous->table.place : 0;
	const struct column *next = NULL;

	for (const struct column *column = columns; column < end; column++)
		if (column->table.place > after &&
		    (!next || column->table.place < next->table.place) &&
		    is_shown(column, record, group))
			next = column;
	return next;
}
