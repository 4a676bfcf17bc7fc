/* 'pmshim report --format json'. docs/formats.md describes it. */
#include "render/columns.h"
#include "render/findings.h"
#include "render/json.h"
#include "tool.h"

static void add_columns(struct json_object *to, const struct record *record,
			enum column_group group)
{
	const struct column *column = NULL;

	while ((column = columns_next_in_json(column, record->page, group))) {
		const char *key = column->json.key ? column->json.key : column->name;
		struct value value = column->value(record);

		if (value.kind == VALUE_TEXT)
			add_text(to, key, value.text);
		else if (value.kind == VALUE_BOOL)
			add_bool(to, key, value.number);
		else
			add_integer(to, key, value.kind == VALUE_COUNT && !value.is_null_in_json,
				    value.number);
		free(value.allocated);
	}
}

static void add_slow_call(struct json_object *to, const struct profile *profile,
			  const struct slow_call *call)
{
	struct json_object *events;

	add_integer(to, "pid", true, call->process->pid);
	add_integer(to, "at_ns", true, call->at_ns);
	add_integer(to, "items", true, call->items);
	events = add_object(to, "events");
	for (size_t i = 0; i < call->value_count; i++)
		if (call->values[i] != NOT_READ)
			add_integer(events, profile->events[i].name, true, call->values[i]);
}

static void add_detail(struct json_object *row, const struct record *record)
{
	const struct profile *profile = record->page->profile;
	const struct detail *detail = record->figures->detail;
	struct json_object *latency = add_object(row, "latency");
	struct json_object *slowest = add_array(row, "slowest");
	struct json_object *batches = add_array(row, "batches"), *batch;

	add_columns(latency, record, JSON_LATENCY);
	for (size_t i = 0; i < detail->slow_count; i++)
		add_slow_call(add_object(slowest, NULL), profile, &detail->slowest[i]);
	for (size_t i = 0; i < detail->batch_count; i++) {
		if (!detail->batches[i].calls)
			continue;
		batch = add_object(batches, NULL);
		add_integer(batch, "from", true, 1UL << i);
		add_integer(batch, "calls", true, detail->batches[i].calls);
		add_integer(batch, "items", true, detail->batches[i].items);
		add_integer(batch, "time", true, detail->batches[i].time);
	}
}

static void add_spread(struct json_object *to, const struct record *record)
{
	const struct spread *spread = callee_spread(record->line->callee);
	struct json_object *slowest;

	add_columns(to, record, JSON_SPREAD);
	slowest = add_object(to, "slowest");
	add_text(slowest, "rank", *spread->slowest->rank ? spread->slowest->rank : NULL);
	add_text(slowest, "host", spread->slowest->host);
	add_integer(slowest, "pid", true, spread->slowest->pid);
}

static void add_metrics(struct json_object *to, const struct profile *profile,
			const struct figures *figures, bool has_items)
{
	struct evaluator evaluator;

	TABLE_EACH(profile->metrics, metric) {
		struct json_object *object;
		char *unit;

		evaluator_init(&evaluator, profile, metric);
		if (evaluator.is_system)
			continue;
		object = add_object(to, NULL);
		unit = metric_unit(metric, has_items);
		add_text(object, "name", metric->name);
		add_text(object, "unit", unit);
		add_number(object, "value",
			   evaluator_run_on_row(&evaluator, profile, figures, has_items));
		free(unit);
	}
}

/* The record's event is time. */
static struct json_object *make_row(const struct record *record)
{
	const struct profile *profile = record->page->profile;
	struct json_object *row = checked(json_object_new_object()), *events, *reasons;
	struct record each = *record;

	add_columns(row, record, JSON_ROW);
	reasons = add_object(row, "untimed_reasons");
	TABLE_EACH(rare_of(record->figures)->untimed, untimed)
		add_integer(reasons, untimed->reason, true, untimed->calls);
	events = add_object(row, "events");
	for (each.event = 0; each.event < (int)profile->event_count; each.event++)
		if (event_is_in_rows(&profile->events[each.event]))
			add_columns(add_object(events, profile->events[each.event].name), &each,
				    JSON_EVENT);
	if (record->line->callee)
		add_metrics(add_array(row, "metrics"), profile, record->figures,
			    record->line->has_items);
	if (record->figures->detail)
		add_detail(row, record);
	return row;
}

static void add_lines(struct json_stream *rows, struct page *page, const struct section *section)
{
	for (size_t i = 0; i < page_rows(page, section); i++) {
		const struct line *line = section->lines[i];
		struct record record = {page,		section, line,
					&line->figures, NULL,	 page->rollup.time};
		struct json_object *row = make_row(&record);

		if (page->has_spread && callee_spread(line->callee)->count)
			add_spread(add_object(row, "spread"), &record);
		json_stream_add(rows, row);
	}
}

static void add_branches(struct json_stream *rows, struct page *page, const struct section *section)
{
	struct tree tree = tree_make(&page->rollup, section);

	for (size_t i = 0, listed = 0; i < tree.count && listed < page->view->row_limit; i++) {
		const struct branch *branch = tree.branches[i];
		struct record record = {page,	section,	  branch->line, &branch->figures,
					branch, page->rollup.time};
		struct json_object *row, *path;
		const char **labels;

		if (!view_lists_branch(page->view, branch))
			continue;
		row = make_row(&record);
		path = add_array(row, "path");
		labels = branch_labels(branch);
		for (size_t k = 0; k <= branch->depth; k++)
			add_text(path, NULL, labels[k]);
		free(labels);
		json_stream_add(rows, row);
		listed++;
	}
	tree_free(&tree);
}

static void add_finding(void *findings, char *text)
{
	add_text(findings, NULL, text);
	free(text);
}

static void add_heading(struct json_object *top, const struct profile *profile)
{
	struct json_object *events, *notes;

	add_text(top, "program", profile->longest->program);
	add_text(top, "cpu", profile->longest->cpu);
	add_integer(top, "duration_ns", true, profile_duration(profile));
	add_integer(top, "reports", true, HASH_COUNT(profile->processes));
	add_integer(top, "threads", true, profile->thread_count);
	add_bool(top, "sampled", profile->is_sampled);
	events = add_array(top, "events");
	for (size_t i = 0; i < profile->event_count; i++) {
		struct json_object *event = add_object(events, NULL);

		add_text(event, "name", profile->events[i].name);
		add_text(event, "source", profile->events[i].source);
		add_text(event, "reason", profile->events[i].reason);
		if (profile->events[i].is_uncalibrated)
			add_bool(event, "uncalibrated", true);
	}
	notes = add_array(top, "notes");
	TABLE_EACH(profile->notes, note)
		add_text(notes, NULL, note->text);
}

void render_rows_json(const struct view *view, const struct profile *profile)
{
	struct json_object *top = checked(json_object_new_object());
	struct page page = page_make(view, profile);
	struct json_stream rows;

	add_heading(top, profile);
	find_findings(&page.rollup, add_finding, add_array(top, "findings"));
	rows = json_stream_begin(view->out, top, "rows");
	TABLE_EACH(page.rollup.sections, section)
		(view->focus ? add_branches : add_lines)(&rows, &page, section);
	json_stream_end(&rows);
	page_free(&page);
}
