#include "live/status.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "render/units.h"
#include "rt/sys.h"
#include "tool.h"

#define TEXT_MAX 200
#define WIDTH_MAX 60

static int width_of(const struct segment *segment, pms_ref text)
{
	return (int)strnlen(pms_arena_text(&segment->arena, text), WIDTH_MAX);
}

static pms_ref module_name(const struct segment *segment, uint32_t id)
{
	const struct pms_module_record *module;

	PMS_ARENA_EACH(&segment->arena, &segment->header->modules, module, sizeof(*module))
		if (module->id == id)
			return module->name;
	return 0;
}

static void print_events(const struct segment *segment)
{
	const struct pms_header *header = segment->header;
	char *line = NULL;

	for (size_t i = 0; i < PMS_MIN(pms_load(&header->event_count), PMS_EVENTS_MAX); i++)
		append_text(&line, "%s%.*s%s", i ? ", " : "", TEXT_MAX,
			    pms_arena_text(&segment->arena, header->events[i].name),
			    header->events[i].source ? "" : " (not supported)");
	print_line("bundle: %.*s", TEXT_MAX, pms_arena_text(&segment->arena, header->bundle));
	print_line("events: %s", line ? line : "");
	free(line);
}

static void print_hook(const struct segment *segment, const struct pms_hook_record *hook,
		       int name_width, int module_width)
{
	static const char *const methods[] = {"refused", "inline", "got", "entry-only"};
	uint64_t now = pms_sys_clock_ns(CLOCK_REALTIME);
	char *age = format_time((double)(now - PMS_MIN(now, hook->hooked_since)));

	print_line("%-*.*s  %-*.*s  %-10s  %8s", name_width, TEXT_MAX,
		   pms_arena_text(&segment->arena, hook->name), module_width, TEXT_MAX,
		   pms_arena_text(&segment->arena, module_name(segment, hook->module_id)),
		   methods[hook->method % PMS_COUNT(methods)], age);
	free(age);
}

void status_print(const struct segment *segment)
{
	int name_width = strlen("function"), module_width = strlen("module");
	const struct pms_header *header = segment->header;
	char *program = segment_program(segment);
	const struct pms_hook_record *hook;
	size_t count = 0;

	PMS_ARENA_EACH(&segment->arena, &header->hooks, hook, sizeof(*hook)) {
		if (!hook->hooked_since)
			continue;
		count++;
		name_width = PMS_MAX(name_width, width_of(segment, hook->name));
		module_width = PMS_MAX(module_width,
				       width_of(segment, module_name(segment, hook->module_id)));
	}
	print_line("%s (pid %d): %s, %zu hook%s in", program, segment->pid,
		   header->control.stopped ? "stopped" : "started", count, plural(count));
	free(program);
	print_events(segment);
	if (!count)
		return;
	print_line("%s", "");
	print_line("%-*s  %-*s  %-10s  %8s", name_width, "function", module_width, "module",
		   "method", "in for");
	PMS_ARENA_EACH(&segment->arena, &header->hooks, hook, sizeof(*hook))
		if (hook->hooked_since)
			print_hook(segment, hook, name_width, module_width);
}
