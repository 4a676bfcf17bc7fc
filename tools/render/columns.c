#include "render/columns.h"

#include "render/cells.h"
#include "render/values.h"

/* Which views have a column in CSV and JSON. */

static bool lists_samples(const struct page *page)
{
	return page->rollup.samples >= 0;
}

static bool is_by_time(const struct page *page)
{
	return page->view->query.by == BY_TIME;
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
	return !record_is_time(record);
}

static bool is_of_callees(const struct record *record)
{
	return record->page->view->query.by != BY_MODULE;
}

static bool shows_self(const struct record *record)
{
	return record_is_time(record) || !is_of_callees(record);
}

static bool shows_unread(const struct record *record)
{
	return is_counter(record) && is_of_callees(record);
}

static bool shows_rates(const struct record *record)
{
	return record->page->view->with_rates && !record->page->profile->by_valgrind;
}

/* Views of intervals have one table each, so the percentiles go in that. */
static bool shows_percentiles(const struct record *record)
{
	return record->page->view->with_rates && record->page->has_latency;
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

	if (HASH_COUNT(record->page->profile->modules) < 2)
		return !is_of_callees(record);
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
	{"p50", median_value, .is_listed = lists_latency, .in_csv = true,
	 .json = {JSON_LATENCY, .place = 1}},
	{"p99", p99_value, .is_listed = lists_latency, .in_csv = true,
	 .json = {JSON_LATENCY, .place = 2}},
	{"p99.9", p999_value, .is_listed = lists_latency, .in_csv = true,
	 .json = {JSON_LATENCY, .place = 3}},
	{"max", longest_value, .is_listed = lists_latency, .in_csv = true,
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
	{"start", start_value, .is_listed = is_by_time, .in_csv = true,
	 .json = {JSON_ROW, .place = 40}},
	{"end", end_value, .is_listed = is_by_time, .in_csv = true,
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
