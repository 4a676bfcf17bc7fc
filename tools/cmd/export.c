#include "export/export.h"

#include <strings.h>

#include "cmd/commands.h"
#include "cmd/flags.h"
#include "model/load.h"
#include "output.h"
#include "tool.h"

static const char help[] =
	"usage: pmshim export --format FORMAT -o OUT [FLAG...] PATH...\n"
	"\n"
	"Writes reports, summed, for another tool. A PATH is a report, or a directory of\n"
	"*.json and *.json.gz.\n"
	"\n"
	"  --format FORMAT    html         one page for a browser, which works offline\n"
	"                     pprof        for 'go tool pprof'\n"
	"                     callgrind    for callgrind_annotate and KCachegrind\n"
	"                     folded       for flamegraph.pl\n"
	"                     prometheus   for a textfile collector or a push gateway\n"
	"  -o, --output OUT   the file, or - for standard output\n"
	"  --event NAME       what a flame graph shows: time (the default), calls or an event\n"
	"  --raw              leave the probes' own cost in\n"
	"\n"
	"Example: pmshim export --format html -o server.html pmshim.server.4711.json\n";

static const char *const formats[] = {"html", "pprof", "callgrind", "folded", "prometheus", NULL};
static void (*const writers[])(struct export_context *) = {
	export_html, export_pprof, export_callgrind, export_folded, export_prometheus};

struct request {
	int format;
	const char *output, *event;
	bool raw, help;
};

static bool parse_flags(struct request *request, int count, char **arguments)
{
	static const struct option flags[] = {
		{"format", required_argument, NULL, 'f'}, {"output", required_argument, NULL, 'o'},
		{"event", required_argument, NULL, 'e'},  {"raw", no_argument, NULL, 'r'},
		{"help", no_argument, NULL, 'h'},	  {0},
	};

	for (int flag; (flag = getopt_long(count, arguments, ":o:h", flags, NULL)) != -1;) {
		request->output = flag == 'o' ? optarg : request->output;
		request->event = flag == 'e' ? optarg : request->event;
		request->raw |= flag == 'r';
		request->help |= flag == 'h';
		if (flag == 'f') {
			request->format = flag_choice("export", "--format", formats);
			if (request->format < 0)
				return false;
		} else if (flag == ':' || flag == '?') {
			complain_of_flag(flag, arguments);
			return false;
		}
	}
	if (request->help)
		return true;
	if (request->format < 0)
		complain("export: no format is named; give --format html, pprof, callgrind, folded "
			 "or prometheus");
	return request->format >= 0 && has_output("export", request->output) &&
	       has_paths("export", count);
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

static bool write_out(const struct request *request, const struct profile *profile)
{
	void (*writer)(struct export_context *) = writers[request->format];
	struct export_context context;
	bool done = false;

	export_begin(&context, profile, (struct query){.raw = request->raw});
	if (!request->event || choose_event(&context, request->event))
		context.out = output_begin(request->output);
	if (context.out) {
		writer(&context);
		done = output_finish(context.out, request->output, writer == export_pprof, 0);
	}
	export_end(&context);
	return done;
}

int export_command(int count, char **arguments)
{
	struct request request = {.format = -1};
	struct profile profile = {0};
	bool done;

	if (!parse_flags(&request, count, arguments))
		return STATUS_BAD_INPUT;
	if (request.help) {
		fputs(help, stdout);
		return 0;
	}
	profile.destination = request.output;
	profile.keeps_all_apart = writers[request.format] == export_html;
	done = load_paths(&profile, arguments + optind, count - optind) &&
	       write_out(&request, &profile);
	profile_free(&profile);
	return done ? 0 : STATUS_BAD_INPUT;
}
