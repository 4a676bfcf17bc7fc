#include "model/save.h"

#include "model/sampling_file.h"
#include "model/spread.h"
#include "segment/json_out.h"
#include "segment/report.h"
#include "tool.h"

static void open_line(struct pms_json *json, const char *key, char bracket)
{
	pms_json_line(json);
	pms_json_open(json, key, bracket);
}

static void write_process(struct pms_json *json, const struct process *process)
{
	for (size_t i = 0; i < PMS_COUNT(process_fields); i++) {
		const struct process_field *field = &process_fields[i];
		const void *from = (const char *)process + field->offset;

		if (field->is_text)
			pms_json_text(json, field->name, *(const char *const *)from);
		else
			pms_json_number(json, field->name, *(const uint64_t *)from);
	}
}

static void write_heading(struct pms_json *json, const struct profile *profile)
{
	struct process longest = *profile->longest;

	/* A merged report belongs to no 'pmshim run'. */
	longest.run = "";
	pms_json_text(json, "format", PMS_REPORT_FORMAT);
	pms_json_number(json, "version", PMS_REPORT_VERSION);
	write_process(json, &longest);
	pms_json_text(json, "generator", "pmshim " PACKAGE_VERSION);
	open_line(json, "command", '[');
	for (size_t i = 0; i < profile->command_count; i++)
		pms_json_text(json, NULL, profile->command[i]);
	pms_json_close(json, ']');
	open_line(json, "notes", '[');
	TABLE_EACH(profile->notes, note)
		pms_json_text(json, NULL, note->text);
	pms_json_close(json, ']');
}

static void write_event(struct pms_json *json, const struct event *event)
{
	pms_json_text(json, "name", event->name);
	pms_json_text(json, "unit", event->in_nanoseconds ? "ns" : "count");
	pms_json_bool(json, "supported", event->source);
	pms_json_text(json, "source", event->source ? event->source : "");
	pms_json_text(json, "reason", event->reason);
	if (event->is_uncalibrated)
		pms_json_bool(json, "uncalibrated", true);
}

static void write_metric(struct pms_json *json, const struct metric *metric)
{
	pms_json_text(json, "bundle", metric->bundle);
	pms_json_text(json, "name", metric->name);
	pms_json_text(json, "unit", metric->unit);
	pms_json_text(json, "formula", metric->formula);
	pms_json_text(json, "help", metric->help);
}

static void write_pattern(struct pms_json *json, const struct pattern *pattern)
{
	pms_json_text(json, "pattern", pattern->text);
	pms_json_bool(json, "matched", pattern->matched);
	pms_json_text(json, "advice", pattern->matched ? "" : pattern->advice);
}

static void write_module(struct pms_json *json, const struct module *module)
{
	pms_json_number(json, "id", module->id);
	pms_json_text(json, "name", module->name);
	pms_json_text(json, "path", module->path);
	pms_json_text(json, "build_id", module->build_id);
}

static void write_hook(struct pms_json *json, const struct hook *hook, size_t id)
{
	const struct function *function = hook->function;

	pms_json_number(json, "id", id);
	pms_json_text(json, "name", function->name);
	pms_json_text(json, "symbol", function->symbol);
	pms_json_number(json, "module", function->file->id);
	pms_json_text(json, "address", function->address);
	pms_json_text(json, "method", hook->method);
	pms_json_text(json, "reason", hook->reason);
	pms_json_bool(json, "items", function->has_items);
	pms_json_number(json, "twin", function->ordinal);
	if (function->hooked.is_known)
		pms_json_number(json, "hooked_for", function->hooked.longest);
}

static void write_values(struct pms_json *json, const struct profile *profile,
			 const uint64_t *values, size_t count)
{
	pms_json_open(json, "events", '{');
	for (size_t i = 0; i < count; i++)
		if (values[i] != NOT_READ)
			pms_json_number(json, profile->events[i].name, values[i]);
	pms_json_close(json, '}');
}

static void write_unit(struct pms_json *json, const struct profile *profile,
		       const struct unit *unit)
{
	pms_json_number(json, "process", unit->process->id);
	pms_json_text(json, "name", unit->name);
	pms_json_number(json, "time", unit->time);
	write_values(json, profile, unit->values, unit->value_count);
}

static void write_callee(struct pms_json *json, const struct callee *callee)
{
	pms_json_number(json, "hook", callee->function->hook);
	if (callee->key)
		pms_json_text(json, "key", callee->key);
	if (callee->is_cut)
		pms_json_bool(json, "cut", true);
}

static void write_spread(struct pms_json *json, const struct callee *callee)
{
	write_callee(json, callee);
	pms_json_number(json, "count", callee_spread(callee)->count);
	pms_json_number(json, "least", callee_spread(callee)->least);
	pms_json_number(json, "most", callee_spread(callee)->most);
	pms_json_number(json, "sum", callee_spread(callee)->sum);
	pms_json_number(json, "slowest", callee_spread(callee)->slowest->id);
}

static void write_latency(struct pms_json *json, const struct detail *detail)
{
	pms_json_open(json, "latency", '{');
	pms_json_number(json, "max", detail->max);
	pms_json_open(json, "buckets", '[');
	for (size_t i = 0; i < detail->bucket_count; i++) {
		pms_json_open(json, NULL, '[');
		pms_json_number(json, NULL, detail->buckets[i].middle);
		pms_json_number(json, NULL, detail->buckets[i].calls);
		pms_json_close(json, ']');
	}
	pms_json_close(json, ']');
	pms_json_close(json, '}');
}

static void write_detail(struct pms_json *json, const struct profile *profile,
			 const struct detail *detail)
{
	write_latency(json, detail);
	pms_json_open(json, "slowest", '[');
	for (size_t i = 0; i < detail->slow_count; i++) {
		const struct slow_call *call = &detail->slowest[i];

		pms_json_open(json, NULL, '{');
		pms_json_number(json, "process", call->process->id);
		pms_json_number(json, "at_ns", call->at_ns);
		pms_json_number(json, "items", call->items);
		write_values(json, profile, call->values, call->value_count);
		pms_json_close(json, '}');
	}
	pms_json_close(json, ']');
	pms_json_open(json, "batches", '[');
	for (size_t i = 0; i < detail->batch_count; i++) {
		if (!detail->batches[i].calls)
			continue;
		pms_json_open(json, NULL, '{');
		pms_json_number(json, "from", 1UL << i);
		pms_json_number(json, "calls", detail->batches[i].calls);
		pms_json_number(json, "items", detail->batches[i].items);
		pms_json_number(json, "time", detail->batches[i].time);
		pms_json_close(json, '}');
	}
	pms_json_close(json, ']');
}

static void write_open_time(struct pms_json *json, struct open_time time)
{
	pms_json_open(json, "open_time", '{');
	pms_json_number(json, "self", time.self);
	pms_json_number(json, "total", time.total);
	pms_json_close(json, '}');
}

static void write_untimed(struct pms_json *json, const struct untimed *reasons)
{
	pms_json_open(json, "untimed", '{');
	TABLE_EACH(reasons, untimed)
		pms_json_number(json, untimed->reason, untimed->calls);
	pms_json_close(json, '}');
}

static void write_draws(struct pms_json *json, struct draws draws, struct sums time)
{
	sums_correct(&time);
	draws_complement(&draws, time);
	pms_json_open(json, "draws", '{');
	for (size_t i = 0; i < PMS_COUNT(draw_fields); i++)
		pms_json_number(json, draw_fields[i].name, *draw_field(&draws, i));
	pms_json_close(json, '}');
}

static void write_figures(struct pms_json *json, const struct profile *profile,
			  const struct figures *figures)
{
	pms_json_open(json, "events", '{');
	for (size_t i = 0; i < figures->sum_count; i++) {
		if (!event_is_in_rows(&profile->events[i]))
			continue;
		pms_json_open(json, profile->events[i].name, '{');
		for (size_t field = 0; field < PMS_COUNT(sum_fields); field++)
			if (field < SUM_FIELDS_REQUIRED || *sum_field(&figures->sums[i], field))
				pms_json_number(json, sum_fields[field].name,
						*sum_field(&figures->sums[i], field));
		pms_json_close(json, '}');
	}
	pms_json_close(json, '}');
	pms_json_number(json, "calls", figures->calls);
	pms_json_number(json, "open", figures->open);
	if (rare_of(figures)->open_time.total)
		write_open_time(json, rare_of(figures)->open_time);
	if (rare_of(figures)->untimed)
		write_untimed(json, rare_of(figures)->untimed);
	if (rare_of(figures)->draws.is_given)
		write_draws(json, rare_of(figures)->draws,
			    figures_sums(figures, profile_clock(profile)));
	if (figures->detail)
		write_detail(json, profile, figures->detail);
}

/* Row ids are unique in the file: each thread has its own range, from `first_id`. */
static void write_path(struct pms_json *json, const struct node *node, uint64_t first_id)
{
	const struct node *caller = node->parent;
	const char **through = NULL;
	size_t count = 0;

	for (; caller && !caller->callee->function->file; caller = caller->parent) {
		LENGTHEN(through, count, count + 1);
		through[count - 1] = caller->callee->name;
	}
	pms_json_number(json, "id", first_id + node->id);
	if (caller)
		pms_json_number(json, "parent", first_id + caller->id);
	if (through) {
		pms_json_open(json, "through", '[');
		while (count--)
			pms_json_text(json, NULL, through[count]);
		pms_json_close(json, ']');
	}
	free(through);
}

static void write_thread_totals(struct pms_json *json, const struct profile *profile,
				const struct thread *thread)
{
	pms_json_open(json, "whole", '{');
	for (size_t i = 0; i < thread->total_count; i++) {
		const struct thread_total *total = &thread->totals[i];

		if (!total->measured)
			continue;
		pms_json_open(json, profile->events[i].name, '{');
		pms_json_number(json, "total", total->total);
		pms_json_number(json, "covered", total->covered);
		if (!total->lacks_outside)
			pms_json_number(json, "outside", total->outside);
		pms_json_close(json, '}');
	}
	pms_json_close(json, '}');
}

static void write_thread(struct pms_json *json, const struct profile *profile,
			 const struct thread *thread, uint64_t index)
{
	if (thread->process)
		pms_json_number(json, "process", thread->process->latest->id);
	pms_json_number(json, "tid", thread->tid);
	pms_json_text(json, "name", thread->name);
	pms_json_text(json, "state", thread->state);
	pms_json_number(json, "count", thread->count);
	write_thread_totals(json, profile, thread);
	pms_json_open(json, "rows", '[');
	TABLE_EACH(thread->rows, row) {
		open_line(json, NULL, '{');
		write_callee(json, row->node->callee);
		if (profile->has_paths)
			write_path(json, row->node, index * profile->node_count);
		write_figures(json, profile, &row->figures);
		pms_json_close(json, '}');
	}
	pms_json_close(json, ']');
}

/* An array with an object for each `item` of the table, at `index`, that meets the condition. */
#define WRITE_TABLE(key, table, condition, write)                                                  \
	do {                                                                                       \
		size_t index = 0;                                                                  \
                                                                                                   \
		open_line(json, key, '[');                                                         \
		for (__typeof__(*(table)) *item = (table); item; item = item->hh.next, index++)    \
			if (condition) {                                                           \
				open_line(json, NULL, '{');                                        \
				write;                                                             \
				pms_json_close(json, '}');                                         \
			}                                                                          \
		pms_json_close(json, ']');                                                         \
	} while (0)

static void write_members(struct pms_json *json, struct profile *profile)
{
	spread_finish(profile);
	write_heading(json, profile);
	open_line(json, "events", '[');
	for (size_t i = 0; i < profile->event_count; i++) {
		open_line(json, NULL, '{');
		write_event(json, &profile->events[i]);
		pms_json_close(json, '}');
	}
	pms_json_close(json, ']');
	WRITE_TABLE("metrics", profile->metrics, true, write_metric(json, item));
	WRITE_TABLE("patterns", profile->patterns, true, write_pattern(json, item));
	WRITE_TABLE("processes", profile->processes, true, write_process(json, item));
	sampling_save(json, profile);
	WRITE_TABLE("modules", profile->modules, true, write_module(json, item));
	WRITE_TABLE("hooks", profile->hooks, true, write_hook(json, item, index));
	WRITE_TABLE("system", profile->units, true, write_unit(json, profile, item));
	WRITE_TABLE("spreads", profile->callees, item->spread, write_spread(json, item));
	WRITE_TABLE("threads", profile->threads, true, write_thread(json, profile, item, index));
	save_traces(json, profile);
}

static int finish(struct pms_json *json, struct profile *timeline)
{
	if (timeline) {
		open_line(json, "timeline", '{');
		write_members(json, timeline);
		pms_json_close(json, '}');
	}
	pms_json_close(json, '}');
	return pms_json_finish(json);
}

int save_profile(struct profile *profile, int fd)
{
	struct pms_json *json = &(struct pms_json){.fd = fd};

	pms_json_open(json, NULL, '{');
	write_members(json, profile);
	return finish(json, profile->timeline);
}

int save_timeline_as_last_member(struct profile *timeline, int fd)
{
	return finish(&(struct pms_json){.fd = fd, .comma_due = true}, timeline);
}
