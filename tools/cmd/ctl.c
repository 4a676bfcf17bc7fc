/* 'pmshim ctl': steer a running process, and change its hooks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "attach/orders.h"
#include "cli/settings_flags.h"
#include "live/control.h"
#include "live/series.h"
#include "live/snapshot.h"
#include "live/status.h"
#include "tool.h"

enum verb { START, STOP, RESET, SNAPSHOT, HOOK, UNHOOK, STATUS, VERBS };

static struct {
	struct series series;
	enum verb verb;
	const char *operand; /* the bundles of start, or the items of hook and unhook */
	const char *events;
	bool detail, is_verbose;
	int callgraph;
	uint64_t slower_than;
} options;

static bool takes_all_given(int count)
{
	const struct series *series = &options.series;
	enum verb verb = options.verb;

	return count <= (verb == START || verb == HOOK || verb == UNHOOK ? 3 : 2) &&
	       (verb == START || !options.events) &&
	       (verb == HOOK || !(options.detail || options.callgraph || options.slower_than)) &&
	       (verb == SNAPSHOT || !(series->output || series->resets || series->every_ns)) &&
	       (series->every_ns || !series->count);
}

static bool parse_operands(int count, char **words)
{
	static const char *const verbs[] = {"start", "stop",   "reset", "snapshot",
					    "hook",  "unhook", "status"};

	if (count < 2) {
		complain(
			"ctl: a process id and a command are needed; write 'pmshim ctl PID start', or stop, reset, snapshot, hook, unhook or status");
		return false;
	}
	if (!parse_pid("ctl", words[0], &options.series.pid))
		return false;
	while (options.verb < VERBS && strcasecmp(words[1], verbs[options.verb]) != 0)
		options.verb++;
	options.operand = count > 2 ? words[2] : NULL;
	if (options.verb == VERBS)
		complain(
			"ctl: '%s' is not known; use start, stop, reset, snapshot, hook, unhook or status",
			words[1]);
	else if (!takes_all_given(count))
		complain("ctl: %s does not take all of that; see 'pmshim ctl --help'",
			 verbs[options.verb]);
	else if ((options.verb == HOOK || (options.verb == UNHOOK && options.operand)) &&
		 (!options.operand || !options.operand[strspn(options.operand, ", \t\n")]))
		complain("ctl: %s is given no function; write 'pmshim ctl PID %s parse_*,flush'",
			 verbs[options.verb], verbs[options.verb]);
	else
		return options.verb != SNAPSHOT || has_output("ctl", options.series.output);
	return false;
}

static bool change_hooks(void)
{
	struct order order = {.verb = options.verb == HOOK ? PMS_REMOTE_HOOK : PMS_REMOTE_UNHOOK,
			      .items = options.operand,
			      .detail = options.detail,
			      .slower_than = options.slower_than,
			      .callgraph = options.callgraph,
			      .is_verbose = options.is_verbose};

	return order_give_all(options.series.pid, options.series.children, &order);
}

static const char *control_one(struct segment *segment, const struct pms_request *request)
{
	switch (options.verb) {
	case START:
		return control_start(segment, request);
	case STOP:
		return control_stop(segment);
	case RESET:
		return snapshot_reset(segment);
	default:
		status_print(segment);
		return NULL;
	}
}

static bool control_all(const struct pms_request *request)
{
	struct segments segments =
		segments_of_process(options.series.pid, options.series.children, false);
	bool good = segments.count;

	for (struct segment *segment = segments.items; segment < segments.items + segments.count;
	     segment++) {
		const char *problem;

		if (options.verb == STATUS && segment > segments.items)
			putchar('\n');
		problem = control_one(segment, request);
		if (problem)
			complain("pid %d: %s", segment->pid, problem);
		good &= !problem;
	}
	segments_free(&segments);
	return good;
}

static int ctl_main(int count, char **operands)
{
	static struct pms_request request;
	bool chooses_events;

	if (!parse_operands(count, operands))
		return STATUS_BAD_INPUT;
	if (options.verb == SNAPSHOT)
		return series_take(&options.series) ? 0 : STATUS_BAD_INPUT;
	if (options.verb == HOOK || options.verb == UNHOOK)
		return change_hooks() ? 0 : STATUS_BAD_INPUT;
	chooses_events = options.operand || options.events;
	if (chooses_events && !control_prepare(&request, options.operand, options.events))
		return STATUS_BAD_INPUT;
	return control_all(chooses_events ? &request : NULL) ? 0 : STATUS_BAD_INPUT;
}

static const char usage[] =
	"usage: pmshim ctl PID start [BUNDLE] [-e EVENTS]\n"
	"       pmshim ctl PID stop\n"
	"       pmshim ctl PID reset\n"
	"       pmshim ctl PID snapshot -o OUT [--reset] [--every TIME [--count N]]\n"
	"       pmshim ctl PID hook ITEMS [-d] [-g HOW]\n"
	"       pmshim ctl PID unhook [ITEMS]\n"
	"       pmshim ctl PID status\n"
	"\n"
	"Steers a process that has the library, by a preload or by 'pmshim attach --keep'.\n";

static const struct flag flags[] = {
	{.name = "children",
	 .is_given = &options.series.children,
	 .help = "its forked workers too, and all else that it has started"},
	{.name = "events",
	 .letter = 'e',
	 .value = "LIST",
	 .text = &options.events,
	 .completes = "events",
	 .help = "events to read from now on",
	 .manual = "With start: the events to read from now on."},
	{FLAG_OUTPUT(&options.series.output),
	 .help = "the report. With %p in it, or a directory, each process gets its own",
	 .manual = "The snapshot, which is a normal report.\n"
		   "With %p in it, or a directory, each process gets its own."},
	{.name = "reset",
	 .is_given = &options.series.resets,
	 .help = "leave what the snapshot holds out of later reports",
	 .manual = "Leave what the snapshot holds out of later reports.\n"
		   "No call is lost, or counted twice."},
	{.name = "every",
	 .value = "TIME",
	 .time_ns = &options.series.every_ns,
	 .help = "repeat it into numbered files until the process ends: 10, 500ms, 2m",
	 .manual = "Repeat the snapshot into numbered files, until the process ends."},
	{.name = "count",
	 .value = "N",
	 .count = &options.series.count,
	 .help = "or until there are so many",
	 .manual = "With --every: stop after so many snapshots."},
	{.name = "slower-than",
	 .value = "TIME",
	 .time_ns = &options.slower_than,
	 .help = "keep a trace of their calls that take longer"},
	{.name = "detail",
	 .letter = 'd',
	 .is_given = &options.detail,
	 .help = "keep latency histograms for the functions to hook",
	 .manual = "With hook: keep latency histograms, the slowest calls and cost by batch size."},
	{.name = "callgraph",
	 .letter = 'g',
	 .value = "HOW",
	 .choice = &options.callgraph,
	 .choice_at = callgraph_at,
	 .help = "and their call paths: off, hooked or full",
	 .manual = "With hook: keep call paths, which may be off, hooked or full."},
	{.name = "verbose",
	 .letter = 'v',
	 .is_given = &options.is_verbose,
	 .help = "say what hook or unhook changed, and how long that stopped it"},
	{0},
};

const struct command ctl_command = {
	.name = "ctl",
	.summary = "steer a running process, and change its hooks",
	.usage = usage,
	.example = "pmshim ctl 4711 snapshot --reset -o now.json",
	.flags = flags,
	.run = ctl_main,
	.help_column = 21,
};
