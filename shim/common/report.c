#include "common/report.h"

#include "common/json_out.h"
#include "common/options.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "rt/text.h"

struct writer {
	const struct pms_arena *arena;
	const struct pms_header *header;
	unsigned events, columns;
	struct pms_json *json;
	bool supported[PMS_EVENTS_MAX];
};

static void text_at(const struct writer *w, const char *key, pms_ref ref)
{
	pms_json_text(w->json, key, pms_arena_text(w->arena, ref));
}

/* For a field that need not be terminated. */
static void text_field(const struct writer *w, const char *key, const char *field, size_t size)
{
	char copy[sizeof(w->header->cpu) + 1];

	pms_format(copy, sizeof(copy), "%.*s", (int)size, field);
	pms_json_text(w->json, key, copy);
}

static void open_line(const struct writer *w, const char *key, char bracket)
{
	pms_json_line(w->json);
	pms_json_open(w->json, key, bracket);
}

static void write_lines(const struct writer *w, const char *key, const struct pms_list *list)
{
	const struct pms_text_record *line;

	open_line(w, key, '[');
	PMS_ARENA_EACH(w->arena, list, line, sizeof(*line))
		text_at(w, NULL, line->text);
	pms_json_close(w->json, ']');
}

static void write_process(const struct writer *w)
{
	const struct pms_header *header = w->header;
	char run[24];

	/* pms_report_owner() reads these four back. */
	pms_json_text(w->json, "format", PMS_REPORT_FORMAT);
	pms_json_number(w->json, "version", PMS_REPORT_VERSION);
	pms_json_number(w->json, "pid", (uint32_t)header->pid);
	pms_format(run, sizeof(run), "%lu", header->run);
	pms_json_text(w->json, "run", header->run ? run : "");

	pms_json_line(w->json);
	pms_json_text(w->json, "generator", "pmshim " PACKAGE_VERSION);
	pms_json_number(w->json, "parent", (uint32_t)header->parent);
	text_at(w, "program", header->program);
	pms_json_number(w->json, "started_ns", header->started_ns);
	pms_json_number(w->json, "duration_ns", header->duration_ns);
	text_field(w, "ending", header->ending, sizeof(header->ending));
	write_lines(w, "command", &header->command);

	pms_json_line(w->json);
	text_at(w, "host", header->host);
	text_at(w, "kernel", header->kernel);
	text_at(w, "arch", header->arch);
	text_field(w, "cpu", header->cpu, sizeof(header->cpu));
	text_at(w, "bundle", header->bundle);
	text_at(w, "symbols", header->symbols);
	write_lines(w, "notes", &header->notes);
}

static bool has_moved(const struct writer *w, unsigned column)
{
	const struct pms_thread_record *thread;
	const struct pms_row *row;

	PMS_ARENA_EACH(w->arena, &w->header->threads, thread, sizeof(*thread))
		PMS_ARENA_EACH(w->arena, &thread->rows, row,
			       sizeof(*row) + w->columns * sizeof(*row->sums))
			if (row->sums[column].self || row->sums[column].idle_total)
				return true;
	return false;
}

static void find_supported(struct writer *w)
{
	for (unsigned i = 0; i < w->events; i++) {
		const struct pms_event_record *event = &w->header->events[i];

		w->supported[i] = event->source && event->column < w->columns &&
				  (!event->if_still || has_moved(w, event->column));
	}
}

static void write_events(const struct writer *w)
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
		pms_json_close(w->json, '}');
	}
	pms_json_close(w->json, ']');
}

static void write_patterns(const struct writer *w)
{
	const struct pms_pattern_record *pattern;

	open_line(w, "patterns", '[');
	PMS_ARENA_EACH(w->arena, &w->header->patterns, pattern, sizeof(*pattern)) {
		open_line(w, NULL, '{');
		text_at(w, "pattern", pattern->text);
		pms_json_bool(w->json, "matched", pattern->matched);
		text_at(w, "advice", pattern->matched ? 0 : pattern->advice);
		pms_json_close(w->json, '}');
	}
	pms_json_close(w->json, ']');
}

static void write_modules(const struct writer *w)
{
	const struct pms_module_record *module;

	open_line(w, "modules", '[');
	PMS_ARENA_EACH(w->arena, &w->header->modules, module, sizeof(*module)) {
		open_line(w, NULL, '{');
		pms_json_number(w->json, "id", module->id);
		text_at(w, "name", module->name);
		text_at(w, "path", module->path);
		text_at(w, "build_id", module->build_id);
		pms_json_close(w->json, '}');
	}
	pms_json_close(w->json, ']');
}

static void write_hooks(const struct writer *w)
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
		pms_format(address, sizeof(address), "0x%lx", hook->address);
		open_line(w, NULL, '{');
		pms_json_number(w->json, "id", hook->id);
		text_at(w, "name", hook->name);
		text_at(w, "symbol", hook->symbol);
		pms_json_number(w->json, "module", hook->module_id);
		pms_json_text(w->json, "address", address);
		pms_json_text(w->json, "method", methods[hook->method % PMS_COUNT(methods)]);
		text_at(w, "reason", hook->reason);
		pms_json_bool(w->json, "items", hook->has_items);
		pms_json_close(w->json, '}');
	}
	pms_json_close(w->json, ']');
}

static uint64_t in_unit(const struct writer *w, const struct pms_event_record *event, uint64_t sum)
{
	uint64_t ticks = w->header->clock_ticks;

	if (!event->in_ticks || !ticks)
		return sum;
	return (uint64_t)(((unsigned __int128)sum * w->header->clock_ns + ticks / 2) / ticks);
}

static void write_sums(const struct writer *w, const struct pms_event_record *event,
		       struct pms_sums sums)
{
	pms_json_open(w->json, pms_arena_text(w->arena, event->name), '{');
	pms_json_number(w->json, "measured", sums.measured);
	pms_json_number(w->json, "outer", sums.outer);
	pms_json_number(w->json, "items", sums.items);
	pms_json_number(w->json, "total", in_unit(w, event, sums.total));
	pms_json_number(w->json, "self", in_unit(w, event, sums.self));
	pms_json_number(w->json, "idle", sums.idle);
	pms_json_number(w->json, "idle_total", in_unit(w, event, sums.idle_total));
	pms_json_close(w->json, '}');
}

static void write_key(const struct writer *w, const struct pms_row *row, uint8_t kind)
{
	char number[24];

	if (row->flags & PMS_ROW_OVERFLOW) {
		pms_json_text(w->json, "key", "(other)");
	} else if (row->callee) {
		text_at(w, "key", row->callee);
	} else if (row->flags & PMS_ROW_KEYED) {
		pms_format(number, sizeof(number),
			   kind == PMS_KEY_CALLEE   ? "0x%lx"
			   : kind == PMS_KEY_SIGNED ? "%ld"
						    : "%lu",
			   row->key);
		pms_json_text(w->json, "key", number);
	}
}

static void write_row(const struct writer *w, const struct pms_row *row, bool live)
{
	const struct pms_hook_record *hook = pms_arena_at(w->arena, row->hook, sizeof(*hook));

	if (!hook || !row->calls)
		return;
	open_line(w, NULL, '{');
	pms_json_number(w->json, "hook", hook->id);
	write_key(w, row, hook->key_kind);
	pms_json_open(w->json, "events", '{');
	for (unsigned i = 0; i < w->events; i++) {
		const struct pms_event_record *event = &w->header->events[i];

		if (w->supported[i])
			write_sums(w, event, row->sums[event->column]);
	}
	pms_json_close(w->json, '}');
	/* Read last, so that it is never behind `measured` in a thread that runs on. */
	pms_json_number(w->json, "calls", pms_acquire(&row->calls));
	pms_json_number(w->json, "open", live ? row->open : 0);
	pms_json_close(w->json, '}');
}

static void open_thread(const struct writer *w, const struct pms_thread_record *thread,
			const char *state)
{
	open_line(w, NULL, '{');
	pms_json_number(w->json, "tid", (uint32_t)thread->tid);
	text_field(w, "name", thread->name, sizeof(thread->name));
	pms_json_text(w->json, "state", state);
	pms_json_number(w->json, "count", thread->count);
	pms_json_open(w->json, "rows", '[');
}

static void close_thread(const struct writer *w)
{
	pms_json_close(w->json, ']');
	pms_json_close(w->json, '}');
}

static void write_strays(const struct writer *w)
{
	const struct pms_hook_record *hook;
	bool opened = false;

	PMS_ARENA_EACH(w->arena, &w->header->hooks, hook, sizeof(*hook)) {
		if (!pms_load(&hook->strays))
			continue;
		if (!opened)
			open_thread(w, &(struct pms_thread_record){.name = "(unknown)"}, "unknown");
		opened = true;
		open_line(w, NULL, '{');
		pms_json_number(w->json, "hook", hook->id);
		pms_json_open(w->json, "events", '{');
		pms_json_close(w->json, '}');
		pms_json_number(w->json, "calls", pms_load(&hook->strays));
		pms_json_number(w->json, "open", 0);
		pms_json_close(w->json, '}');
	}
	if (opened)
		close_thread(w);
}

static void write_threads(const struct writer *w)
{
	static const char *const states[] = {[PMS_THREAD_LIVE] = "live",
					     [PMS_THREAD_EXITED] = "exited",
					     [PMS_THREAD_FOLDED] = "folded"};
	const struct pms_thread_record *thread;
	const struct pms_row *row;

	open_line(w, "threads", '[');
	PMS_ARENA_EACH(w->arena, &w->header->threads, thread, sizeof(*thread)) {
		uint32_t state = pms_load(&thread->state);

		if (state == PMS_THREAD_FREE || state >= PMS_COUNT(states))
			continue;
		open_thread(w, thread, states[state]);
		PMS_ARENA_EACH(w->arena, &thread->rows, row, pms_row_size(w->columns))
			write_row(w, row, state == PMS_THREAD_LIVE);
		close_thread(w);
	}
	write_strays(w);
	pms_json_close(w->json, ']');
}

int pms_report_write(const struct pms_arena *arena, int fd)
{
	const struct pms_header *header = pms_arena_header(arena);
	struct pms_json json = {.fd = fd};
	struct writer w = {arena,
			   header,
			   PMS_MIN(header->event_count, PMS_EVENTS_MAX),
			   PMS_MIN(header->columns, PMS_EVENTS_MAX),
			   &json,
			   {0}};

	find_supported(&w);
	pms_json_open(&json, NULL, '{');
	write_process(&w);
	write_events(&w);
	write_patterns(&w);
	write_modules(&w);
	write_hooks(&w);
	write_threads(&w);
	pms_json_close(&json, '}');
	return pms_json_finish(&json);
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
	char line[96];

	if (pms_file_stat(path, AT_SYMLINK_NOFOLLOW, &status) < 0 || !S_ISREG(status.st_mode) ||
	    pms_file_read(path, line, sizeof(line)) < 0 ||
	    !pms_starts_with(line, "{\"format\":\"" PMS_REPORT_FORMAT "\""))
		return (struct pms_report_owner){0};
	return (struct pms_report_owner){number_after(line, "\"pid\":"),
					 number_after(line, "\"run\":\"")};
}
