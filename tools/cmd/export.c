/* 'pmshim export': write reports as HTML, or for pprof and other tools. */
#include <strings.h>

#include "cli/flags.h"
#include "export/exporters.h"
#include "model/load.h"
#include "output.h"
#include "tool.h"

static struct {
	int format; /* an index for exporter_at(), or -1 */
	const char *output, *event;
	bool raw;
} options = {.format = -1};

static struct choice format_at(size_t index)
{
	const struct exporter *exporter = exporter_at(index);

	return exporter ? (struct choice){exporter->name, exporter->summary} : (struct choice){0};
}

static bool has_format(void)
{
	char *known;

	if (options.format >= 0)
		return true;
	known = flag_list_choices(&(struct flag){.choice_at = format_at});
	complain("export: no format is named; give --format %s", known);
	free(known);
	return false;
}

static bool choose_event(struct export_context *context, const char *name)
{
	int wanted = profile_find_event(context->profile, name);

	for (size_t i = 0; i < context->event_count; i++) {
		context->chosen = context->events[i];
		if (context->chosen == EVENT_CALLS ? strcasecmp(name, "calls") == 0
						   : context->chosen == wanted)
			return true;
	}
	complain("--event %s: it was not measured; 'pmshim report' says what was", name);
	return false;
}

static bool write_out(const struct exporter *exporter, const struct profile *profile)
{
	struct export_context context;
	bool done = false;

	export_begin(&context, profile, (struct query){.raw = options.raw});
	if (!options.event || choose_event(&context, options.event))
		context.out = output_begin(options.output);
	if (context.out) {
		exporter->write(&context);
		done = output_finish(context.out, options.output, exporter->is_gzipped, 0);
	}
	export_end(&context);
	return done;
}

static int export_main(int count, char **operands)
{
	struct profile profile = {.destination = options.output};
	const struct exporter *exporter;
	bool done;

	if (!has_format() || !has_output("export", options.output) || !has_paths("export", count))
		return STATUS_BAD_INPUT;
	exporter = exporter_at(options.format);
	profile.keeps_all_apart = exporter->needs_every_thread;
	done = load_paths(&profile, operands, count);
	if (done && exporter->shows_intervals && !profile.timeline && profile.has_series)
		profile.timeline = load_timeline(operands, count);
	done = done && write_out(exporter, &profile);
	profile_free(&profile);
	return done ? 0 : STATUS_BAD_INPUT;
}

static const char usage[] =
	"usage: pmshim export --format FORMAT -o OUT [FLAG...] PATH...\n"
	"\n"
	"Writes reports, summed, for another tool. A PATH is a report, or a directory of\n"
	"*.json and *.json.gz.\n";

static const struct flag flags[] = {
	{.name = "format", .value = "FORMAT", .choice = &options.format, .choice_at = format_at},
	{FLAG_OUTPUT(&options.output), .help = "the file, or - for standard output"},
	{.name = "event",
	 .value = "NAME",
	 .text = &options.event,
	 .words = (const char *const[]){"time", "calls", NULL},
	 .help = "what a flame graph shows: time (the default), calls or an event",
	 .manual = "What a flame graph shows: time (the default), calls or an event."},
	{FLAG_RAW(&options.raw)},
	{0},
};

const struct command export_command = {
	.name = "export",
	.summary = "write reports as HTML, or for pprof and other tools",
	.usage = usage,
	.example = "pmshim export --format html -o server.html pmshim.server.4711.json",
	.flags = flags,
	.run = export_main,
};
