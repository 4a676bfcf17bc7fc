#include "segment/report.h"

#include <time.h>

#include "rt/file.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "segment/report_traces.h"

#define ROW_WAIT_MS 2000

static void text_at(const struct pms_writer *w, const char *key, pms_ref ref)
{
	pms_json_text(w->json, key, pms_arena_text(w->arena, ref));
}

/* Writes a char array that may lack its NUL. */
static void text_field(const struct pms_writer *w, const char *key, const char *field, size_t size)
{
	char copy[sizeof(w->header->cpu) + 1];

	pms_format(copy, sizeof(copy), "%.*s", (int)size, field);
	pms_json_text(w->json, key, copy);
}

static void open_line(const struct pms_writer *w, const char *key, char bracket)
{
	pms_json_line(w->json);
	pms_json_open(w->json, key, bracket);
}

static void write_lines(const struct pms_writer *w, const char *key, const struct pms_list *list)
{
	const struct pms_text_record *line;

	open_line(w, key, '[');
	PMS_ARENA_EACH(w->arena, list, line, sizeof(*line))
		text_at(w, NULL, line->text);
	pms_json_close(w->json, ']');
}

static void write_process(const struct pms_writer *w)
{
	static const char *const callgraphs[] = {"off", "hooked", "full"};
	const struct pms_header *header = w->header;
	char run[24];

	/* pms_report_owner() parses these fields, up to origin_ns, so they must stay first. */
	pms_json_text(w->json, "format", PMS_REPORT_FORMAT);
	pms_json_number(w->json, "version", PMS_REPORT_VERSION);
	pms_json_number(w->json, "pid", (uint32_t)header->pid);
	pms_format(run, sizeof(run), "%lu", header->run);
	pms_json_text(w->json, "run", header->run ? run : "");

	pms_json_line(w->json);
	pms_json_text(w->json, "generator", "pmshim " PACKAGE_VERSION);
	pms_json_number(w->json, "parent", (uint32_t)header->parent);
	text_at(w, "program", header->program);
	pms_json_number(w->json, "origin_ns", header->origin_ns);
	pms_json_number(w->json, "started_ns", header->started_ns);
	pms_json_number(w->json, "duration_ns", header->duration_ns);
	if (header->cpu_ns > header->origin_cpu_ns)
		pms_json_number(w->json, "cpu_ns", header->cpu_ns - header->origin_cpu_ns);
	text_field(w, "ending", header->ending, sizeof(header->ending));
	write_lines(w, "command", &header->command);

	pms_json_line(w->json);
	text_at(w, "host", header->host);
	text_at(w, "kernel", header->kernel);
	text_at(w, "arch", header->arch);
	text_field(w, "cpu", header->cpu, sizeof(header->cpu));
	text_at(w, "bundle", header->bundle);
	text_at(w, "symbols", header->symbols);
	text_at(w, "rank", header->rank);
	text_at(w, "sample", header->sample);
	pms_json_text(w->json, "callgraph", callgraphs[header->callgraph % PMS_COUNT(callgraphs)]);
	write_lines(w, "notes", &header->notes);
}

static void find_supported(struct pms_writer *w)
{
	for (unsigned i = 0; i < w->events; i++) {
		const struct pms_event_record *event = &w->header->events[i];

		w->supported[i] = event->source && (!event->if_still || pms_report_has_moved(w, i));
	}
}

static void write_metrics(const struct pms_writer *w)
{
	const struct pms_metric_record *metric;

	open_line(w, "metrics", '[');
	PMS_ARENA_EACH(w->arena, &w->header->metrics, metric, sizeof(*metric)) {
		open_line(w, NULL, '{');
		text_at(w, "bundle", metric->bundle);
		text_at(w, "name", metric->name);
		text_at(w, "unit", metric->unit);
		text_at(w, "formula", metric->formula);
		text_at(w, "help", metric->help);
		pms_json_close(w->json, '}');
	}
	pms_json_close(w->json, ']');
}

static void write_costs(const struct pms_writer *w, const struct pms_setup_record *setup,
			unsigned index)
{
	static const char *const names[] = {
		[PMS_COST_INNER] = "inner", [PMS_COST_OUTER] = "outer", [PMS_COST_NOISE] = "noise"};
	struct pms_lane lane = setup->lanes[index];

	for (unsigned i = 0;
	     i < PMS_MIN(lane.count, PMS_COUNTERS_MAX) && lane.events[i] < w->events; i++) {
		/* Outside the lane of time, 0 marks an event for which the header had no room. */
		if (index != PMS_LANE_TIME && !lane.events[i])
			continue;
		open_line(w, NULL, '{');
		text_at(w, "event", w->header->events[lane.events[i]].name);
		text_at(w, "source", setup->source);
		for (unsigned cost = 0; cost < PMS_COUNT(names); cost++) {
			int64_t value =
				pms_figures_cost(w->arena, setup, index, cost, lane.column + i);

			if (names[cost])
				pms_json_hundredths(
					w->json, names[cost],
					pms_report_in_unit(w, lane.events[i],
							   100 * (uint64_t)PMS_MAX(value, 0)) >>
						PMS_COST_FRACTION);
		}
		pms_json_close(w->json, '}');
	}
}

static void write_calibration(const struct pms_writer *w)
{
	const struct pms_setup_record *setup;

	open_line(w, "calibration", '[');
	PMS_ARENA_EACH(w->arena, &w->header->setups, setup, sizeof(*setup))
		for (unsigned lane = 0; lane < PMS_MIN(setup->lane_count, PMS_LANES_MAX); lane++)
			if (lane < PMS_LANE_HARDWARE || setup->costs[lane])
				write_costs(w, setup, lane);
	pms_json_close(w->json, ']');
}

static void write_events(const struct pms_writer *w)
{
	open_line(w, "events", '[');
	for (unsigned i = 0; i < w->events; i++) {
		const struct pms_event_record *event = &w->header->events[i];

		open_line(w, NULL, '{');
		text_at(w, "name", event->name);
		pms_json_text(w->json, "unit", event->in_nanoseconds ? "ns" : "count");
		pms_json_bool(w->json, "supported", w->supported[i]);
		text_at(w, "source", w->supported[i] ? event->source : 0);
		text_at(w, "reason",
			event->source && !w->supported[i] ? event->if_still : event->reason);
		if (w->supported[i] && event->uncalibrated)
			pms_json_bool(w->json, "uncalibrated", true);
		pms_json_close(w->json, '}');
	}
	pms_json_close(w->json, ']');
}

static void write_patterns(const struct pms_writer *w)
{
	const struct pms_pattern_record *pattern;

	open_line(w, "patterns", '[');
	PMS_ARENA_EACH(w->arena, &w->header->patterns, pattern, sizeof(*pattern)) {
		open_line(w, NULL, '{');
		text_at(w, "pattern", pattern->text);
		pms_json_bool(w->json, "matched", pattern->matched);
		if (pattern->matched || pattern->advice)
			text_at(w, "advice", pattern->matched ? 0 : pattern->advice);
		else
			pms_json_text(
				w->json, "advice",
				"no function has matched so far; try it with 'pmshim list symbols'");
		pms_json_close(w->json, '}');
	}
	pms_json_close(w->json, ']');
}

static void write_modules(struct pms_writer *w)
{
	const struct pms_module_record *module;

	open_line(w, "modules", '[');
	PMS_ARENA_EACH(w->arena, &w->header->modules, module, sizeof(*module)) {
		open_line(w, NULL, '{');
		pms_json_number(w->json, "id", w->modules++);
		text_at(w, "name", module->name);
		text_at(w, "path", module->path);
		text_at(w, "build_id", module->build_id);
		pms_json_close(w->json, '}');
	}
	pms_json_close(w->json, ']');
}

/* A recovered report has no duration, and so cannot tell how long a hook stayed in. */
static void write_hooked_time(const struct pms_writer *w, const struct pms_hook_record *hook)
{
	uint64_t end = w->header->started_ns + w->header->duration_ns;
	uint64_t since = pms_load(&hook->hooked_since);

	since = since ? PMS_MAX(since, w->header->started_ns) : end;
	if (w->header->duration_ns)
		pms_json_number(w->json, "hooked_for", hook->hooked_ns + end - PMS_MIN(since, end));
}

static void write_hooks(struct pms_writer *w)
{
	static const char *const methods[] = {
		[PMS_METHOD_REFUSED] = "refused",
		[PMS_METHOD_INLINE] = "inline",
		[PMS_METHOD_GOT] = "got",
		[PMS_METHOD_ENTRY_ONLY] = "entry-only",
	};
	const struct pms_hook_record *hook;
	char address[24];

	open_line(w, "hooks", '[');
	PMS_ARENA_EACH(w->arena, &w->header->hooks, hook, sizeof(*hook)) {
		if (hook->module_id >= w->modules)
			break;
		pms_format(address, sizeof(address), "0x%lx", hook->address);
		open_line(w, NULL, '{');
		pms_json_number(w->json, "id", w->hooks++);
		text_at(w, "name", hook->name);
		text_at(w, "symbol", hook->symbol);
		pms_json_number(w->json, "module", hook->module_id);
		pms_json_text(w->json, "address", address);
		pms_json_text(w->json, "method", methods[hook->method % PMS_COUNT(methods)]);
		text_at(w, "reason", hook->reason);
		pms_json_bool(w->json, "items", hook->has_items);
		write_hooked_time(w, hook);
		pms_json_close(w->json, '}');
	}
	pms_json_close(w->json, ']');
}

static void open_thread(const struct pms_writer *w, const struct pms_thread_record *thread,
			const char *state)
{
	open_line(w, NULL, '{');
	pms_json_number(w->json, "tid", (uint32_t)thread->tid);
	text_field(w, "name", thread->name, sizeof(thread->name));
	pms_json_text(w->json, "state", state);
	pms_json_number(w->json, "count", thread->count);
	if (!w->how->is_posthumous)
		pms_report_thread_totals(w, thread);
	pms_json_open(w->json, "rows", '[');
}

static void close_thread(const struct pms_writer *w)
{
	pms_json_close(w->json, ']');
	pms_json_close(w->json, '}');
}

static void write_unattributed(const struct pms_writer *w)
{
	struct pms_hook_record *hook;
	bool opened = false;

	PMS_ARENA_EACH(w->arena, &w->header->hooks, hook, sizeof(*hook)) {
		uint64_t calls = pms_load(&hook->unattributed) - hook->unattributed_baseline;

		if (!calls || hook->id >= w->hooks)
			continue;
		if (w->how->resets)
			hook->unattributed_baseline += calls;
		if (!opened)
			open_thread(w, &(struct pms_thread_record){.name = "(unknown)"}, "unknown");
		opened = true;
		open_line(w, NULL, '{');
		pms_json_number(w->json, "hook", hook->id);
		pms_json_open(w->json, "events", '{');
		pms_json_close(w->json, '}');
		pms_json_number(w->json, "calls", calls);
		pms_json_number(w->json, "open", 0);
		pms_json_close(w->json, '}');
	}
	if (opened)
		close_thread(w);
}

static void write_threads(const struct pms_writer *w)
{
	static const char *const states[] = {[PMS_THREAD_LIVE] = "live",
					     [PMS_THREAD_EXITED] = "exited",
					     [PMS_THREAD_FOLDED] = "folded"};
	const struct pms_thread_record *thread;

	open_line(w, "threads", '[');
	PMS_ARENA_EACH(w->arena, &w->header->threads, thread, sizeof(*thread)) {
		uint32_t state = pms_load(&thread->state);

		if (state == PMS_THREAD_FREE || state >= PMS_COUNT(states))
			continue;
		open_thread(w, thread, states[state]);
		pms_report_rows(w, thread, state == PMS_THREAD_LIVE);
		close_thread(w);
	}
	write_unattributed(w);
	pms_json_close(w->json, ']');
}

int pms_report_write(const struct pms_arena *arena, int fd, const struct pms_report_options *how)
{
	const struct pms_header *header = how->header ? how->header : pms_arena_header(arena);
	struct pms_json json = {.fd = fd, .sink = how->sink};
	struct pms_row_copy copy;
	struct pms_writer w = {.arena = arena,
			       .header = header,
			       .json = &json,
			       .copy = &copy,
			       .how = how,
			       .events =
				       PMS_MIN(pms_acquire(&header->event_count), PMS_EVENTS_MAX)};

	copy.patience = how->waits ? ROW_WAIT_MS : 0;
	find_supported(&w);
	pms_json_open(&json, NULL, '{');
	write_process(&w);
	write_events(&w);
	write_metrics(&w);
	write_calibration(&w);
	write_patterns(&w);
	write_modules(&w);
	write_hooks(&w);
	write_threads(&w);
	pms_report_traces(&w);
	pms_json_close(&json, '}');
	return pms_json_finish(&json);
}

bool pms_report_has_calls(const struct pms_arena *arena)
{
	const struct pms_header *header = pms_arena_header(arena);
	const struct pms_thread_record *thread;
	const struct pms_hook_record *hook;
	const struct pms_row *row;

	PMS_ARENA_EACH(arena, &header->threads, thread, sizeof(*thread))
		PMS_ARENA_EACH(arena, &thread->rows, row, sizeof(*row))
			if (!(row->flags & PMS_ROW_THREAD))
				return true;
	PMS_ARENA_EACH(arena, &header->hooks, hook, sizeof(*hook))
		if (pms_load(&hook->unattributed))
			return true;
	return false;
}

static uint64_t number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);
	uint64_t number;

	return found && pms_parse_number(found + strlen(label), 10, &number) ? number : 0;
}

struct pms_report_owner pms_report_owner(const char *path)
{
	struct stat status;
	char line[2048];

	if (pms_file_stat(path, AT_SYMLINK_NOFOLLOW, &status) < 0 || !S_ISREG(status.st_mode) ||
	    pms_file_read(path, line, sizeof(line)) < 0 ||
	    !pms_starts_with(line, "{\"format\":\"" PMS_REPORT_FORMAT "\""))
		return (struct pms_report_owner){0};
	return (struct pms_report_owner){
		number_after(line, "\"pid\":"), number_after(line, "\"run\":\""),
		number_after(line, "\"origin_ns\":"), number_after(line, "\"parent\":")};
}
