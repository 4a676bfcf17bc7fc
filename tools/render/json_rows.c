/* 'pmshim report --format json'. docs/report.md describes it. */
#include "render/findings.h"
#include "render/json.h"
#include "render/page.h"
#include "tool.h"

static void add_section(struct json_object *row, const struct section *section, enum grouping by)
{
	if (by >= BY_THREAD)
		add_text(row, "rank", section->rank && *section->rank ? section->rank : NULL);
	if (by == BY_THREAD || by == BY_PROCESS) {
		add_text(row, "host", section->host);
		add_text(row, "program", section->process ? section->process->program : NULL);
		add_integer(row, "pid", section->process, section->pid);
	}
	if (by == BY_THREAD) {
		add_integer(row, "tid", section->tid, section->tid);
		add_text(row, "thread", section->thread_name);
	}
}

static void add_sums(struct json_object *to, const struct line *line, struct sums sums)
{
	add_integer(to, "measured", true, sums.measured);
	add_integer(to, "outer", line->callee, sums.outer);
	add_integer(to, "items", line->has_items, sums.items);
	add_integer(to, "total", sums.outer, sums.total);
	add_integer(to, "self", sums.measured, sums.self);
	add_integer(to, "idle", true, sums.idle);
	add_integer(to, "idle_total", true, sums.idle_total);
	add_integer(to, "noise", sums.measured, sums.noise);
	add_integer(to, "covered", sums.covered, sums.covered);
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

static void add_detail(struct json_object *row, const struct profile *profile,
		       const struct detail *detail)
{
	struct json_object *latency = add_object(row, "latency");
	struct json_object *slowest = add_array(row, "slowest");
	struct json_object *batches = add_array(row, "batches"), *batch;

	for (size_t i = 0; i < PMS_COUNT(percentiles); i++)
		add_integer(latency, percentiles[i].name, detail->calls,
			    detail_percentile(detail, percentiles[i].thousandths));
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

static void add_spread(struct json_object *to, const struct spread *spread)
{
	struct json_object *slowest;

	add_integer(to, "reports", true, spread->count);
	add_integer(to, "min", true, spread->least);
	add_integer(to, "mean", true, spread->sum / spread->count);
	add_integer(to, "max", true, spread->most);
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

static struct json_object *add_row(struct json_object *rows, const struct page *page,
				   const struct section *section, const struct line *line,
				   const struct figures *figures)
{
	const struct profile *profile = page->profile;
	struct json_object *row = add_object(rows, NULL), *events;

	add_text(row, "callee", line->callee ? line->name : NULL);
	add_text(row, "module", line->module);
	add_text(row, "symbol", line->callee ? line->callee->function->symbol : NULL);
	add_text(row, "address", line->callee ? line->callee->function->address : NULL);
	add_section(row, section, page->view->query.by);
	add_integer(row, "calls", true, figures->calls);
	add_integer(row, "open", true, figures->open);
	events = add_object(row, "events");
	for (int i = 0; i < (int)profile->event_count; i++)
		if (event_is_in_rows(&profile->events[i]))
			add_sums(add_object(events, profile->events[i].name), line,
				 figures_sums(figures, i));
	if (line->callee)
		add_metrics(add_array(row, "metrics"), profile, figures, line->has_items);
	if (figures->detail)
		add_detail(row, profile, figures->detail);
	return row;
}

static void add_lines(struct json_object *rows, const struct page *page,
		      const struct section *section)
{
	bool has_spread = rollup_has_spread(&page->rollup);

	for (size_t i = 0; i < page_rows(page, section); i++) {
		const struct line *line = section->lines[i];
		struct json_object *row = add_row(rows, page, section, line, &line->figures);

		if (has_spread && line->callee->spread.count)
			add_spread(add_object(row, "spread"), &line->callee->spread);
	}
}

static void add_branches(struct json_object *rows, const struct page *page,
			 const struct section *section)
{
	struct tree tree = tree_make(&page->rollup, section);

	for (size_t i = 0, listed = 0; i < tree.count && listed < page->view->row_limit; i++) {
		const struct branch *branch = tree.branches[i];
		struct json_object *path;
		const char **labels;

		if (!view_lists_branch(page->view, branch))
			continue;
		path = add_array(add_row(rows, page, section, branch->line, &branch->figures),
				 "path");
		labels = branch_labels(branch);
		for (size_t k = 0; k <= branch->depth; k++)
			add_text(path, NULL, labels[k]);
		free(labels);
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
	add_integer(top, "duration_ns", true, profile->longest->duration_ns);
	add_integer(top, "reports", true, HASH_COUNT(profile->processes));
	add_integer(top, "threads", true, profile->thread_count);
	add_bool(top, "sampled", profile->is_sampled);
	events = add_array(top, "events");
	for (size_t i = 0; i < profile->event_count; i++) {
		struct json_object *event = add_object(events, NULL);

		add_text(event, "name", profile->events[i].name);
		add_text(event, "source", profile->events[i].source);
		add_text(event, "reason", profile->events[i].reason);
	}
	notes = add_array(top, "notes");
	TABLE_EACH(profile->texts, text)
		if (text->is_note)
			add_text(notes, NULL, text->bytes);
}

void render_rows_json(const struct view *view, const struct profile *profile)
{
	struct json_object *top = checked(json_object_new_object()), *rows;
	struct page page = page_make(view, profile);

	add_heading(top, profile);
	find_findings(profile, view->query.raw, add_finding, add_array(top, "findings"));
	rows = add_array(top, "rows");
	TABLE_EACH(page.rollup.sections, section)
		(view->focus ? add_branches : add_lines)(rows, &page, section);
	print_json(view->out, top);
	page_free(&page);
}

void render_hooks_json(const struct view *view, const struct profile *profile)
{
	struct json_object *top = checked(json_object_new_object());
	struct json_object *hooks = add_array(top, "hooks");

	TABLE_EACH(profile->hooks, hook) {
		struct json_object *object = add_object(hooks, NULL);

		add_text(object, "symbol", hook->function->name);
		add_text(object, "module", hook->function->module);
		add_text(object, "method", hook->method);
		add_text(object, "reason", hook->reason);
	}
	print_json(view->out, top);
}
