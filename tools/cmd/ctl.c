/* 'pmshim ctl': start, stop, reset or snapshot a running process. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "cli/flags.h"
#include "live/control.h"
#include "live/series.h"
#include "live/snapshot.h"
#include "tool.h"

enum verb { START, STOP, RESET, SNAPSHOT, VERBS };

static struct {
	struct series series;
	enum verb verb;
	const char *bundles, *events;
} options;

static bool parse_operands(int count, char **words)
{
	static const char *const verbs[] = {"start", "stop", "reset", "snapshot"};
	const struct series *series = &options.series;

	if (count < 2) {
		complain(
			"ctl: a process id and a command are needed; write 'pmshim ctl PID start', or stop, reset or snapshot");
		return false;
	}
	if (!parse_pid("ctl", words[0], &options.series.pid))
		return false;
	while (options.verb < VERBS && strcasecmp(words[1], verbs[options.verb]) != 0)
		options.verb++;
	options.bundles = count > 2 ? words[2] : NULL;
	if (options.verb == VERBS)
		complain("ctl: '%s' is not known; use start, stop, reset or snapshot", words[1]);
	else if (count > (options.verb == START ? 3 : 2) ||
		 (options.events && options.verb != START) ||
		 (options.verb != SNAPSHOT &&
		  (series->output || series->resets || series->every_ns)) ||
		 (series->count && !series->every_ns))
		complain("ctl: %s does not take all of that; see 'pmshim ctl --help'",
			 verbs[options.verb]);
	else
		return options.verb != SNAPSHOT || has_output("ctl", series->output);
	return false;
}

static const char *reset(struct segment *segment)
{
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	const char *problem = nowhere < 0 ? "/dev/null cannot be opened; mount /dev"
					  : snapshot_take(segment, nowhere, true);

	if (nowhere >= 0)
		close(nowhere);
	return problem;
}

static bool control_all(const struct pms_request *request)
{
	struct segments segments =
		segments_of_process(options.series.pid, options.series.children, false);
	bool good = segments.count;

	for (struct segment *segment = segments.items; segment < segments.items + segments.count;
	     segment++) {
		const char *problem = options.verb == START  ? control_start(segment, request)
				      : options.verb == STOP ? control_stop(segment)
							     : reset(segment);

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
	chooses_events = options.bundles || options.events;
	if (chooses_events && !control_prepare(&request, options.bundles, options.events))
		return STATUS_BAD_INPUT;
	return control_all(chooses_events ? &request : NULL) ? 0 : STATUS_BAD_INPUT;
}

static const char usage[] =
	"usage: pmshim ctl PID start [BUNDLE] [-e EVENTS]\n"
	"       pmshim ctl PID stop\n"
	"       pmshim ctl PID reset\n"
	"       pmshim ctl PID snapshot -o OUT [--reset] [--every TIME [--count N]]\n"
	"\n"
	"Steers a process that runs with the library preloaded.\n";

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
	{0},
};

const struct command ctl_command = {
	.name = "ctl",
	.summary = "start, stop, reset or snapshot a running process",
	.usage = usage,
	.example = "pmshim ctl 4711 snapshot --reset -o now.json",
	.flags = flags,
	.run = ctl_main,
	.help_column = 21,
};
