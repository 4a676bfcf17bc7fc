#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/flags.h"
#include "live/control.h"
#include "live/series.h"
#include "live/snapshot.h"
#include "tool.h"

static const char help[] =
	"usage: pmshim ctl PID start [BUNDLE] [-e EVENTS]\n"
	"       pmshim ctl PID stop\n"
	"       pmshim ctl PID reset\n"
	"       pmshim ctl PID snapshot -o OUT [--reset] [--every TIME [--count N]]\n"
	"\n"
	"Steers a process that runs with the library preloaded.\n"
	"\n"
	"  --children         its forked workers too, and all else that it has started\n"
	"  -e, --events LIST  events to read from now on\n"
	"  -o, --output OUT   the report. With %p in it, or a directory, each process gets its "
	"own\n"
	"  --reset            leave what the snapshot holds out of later reports\n"
	"  --every TIME       repeat it into numbered files until the process ends: 10, 500ms, 2m\n"
	"  --count N          or until there are so many\n"
	"\n"
	"Example: pmshim ctl 4711 snapshot --reset -o now.json\n";

enum verb { START, STOP, RESET, SNAPSHOT, VERBS };

struct options {
	struct series series;
	enum verb verb;
	const char *bundles, *events;
	bool help;
};

static bool parse_flags(struct options *options, int count, char **arguments)
{
	static const struct option flags[] = {
		{"children", no_argument, NULL, 'c'},	  {"events", required_argument, NULL, 'e'},
		{"output", required_argument, NULL, 'o'}, {"reset", no_argument, NULL, 'r'},
		{"every", required_argument, NULL, 'v'},  {"count", required_argument, NULL, 'n'},
		{"help", no_argument, NULL, 'h'},	  {0},
	};
	struct series *series = &options->series;
	bool good = true;

	for (int flag;
	     good && (flag = getopt_long(count, arguments, ":e:o:h", flags, NULL)) != -1;) {
		options->help |= flag == 'h';
		options->events = flag == 'e' ? optarg : options->events;
		series->output = flag == 'o' ? optarg : series->output;
		series->children |= flag == 'c';
		series->resets |= flag == 'r';
		if (flag == 'v')
			good = flag_time("ctl", "--every", false, &series->every_ns);
		if (flag == 'n')
			good = flag_count("ctl", &series->count);
		if (flag == ':' || flag == '?') {
			complain_of_flag(flag, arguments);
			good = false;
		}
	}
	return good;
}

static bool parse_words(struct options *options, int count, char **words)
{
	static const char *const verbs[] = {"start", "stop", "reset", "snapshot"};
	const struct series *series = &options->series;

	if (count < 2) {
		complain("ctl: a process id and a command are needed; write 'pmshim ctl PID "
			 "start', or stop, reset or snapshot");
		return false;
	}
	if (!parse_pid("ctl", words[0], &options->series.pid))
		return false;
	while (options->verb < VERBS && strcasecmp(words[1], verbs[options->verb]) != 0)
		options->verb++;
	options->bundles = count > 2 ? words[2] : NULL;
	if (options->verb == VERBS)
		complain("ctl: '%s' is not known; use start, stop, reset or snapshot", words[1]);
	else if (count > (options->verb == START ? 3 : 2) ||
		 (options->events && options->verb != START) ||
		 (options->verb != SNAPSHOT &&
		  (series->output || series->resets || series->every_ns)) ||
		 (series->count && !series->every_ns))
		complain("ctl: %s does not take all of that; see 'pmshim ctl --help'",
			 verbs[options->verb]);
	else
		return options->verb != SNAPSHOT || has_output("ctl", series->output);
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

static bool control_all(const struct options *options, const struct pms_request *request)
{
	struct segments segments =
		segments_of_process(options->series.pid, options->series.children, false);
	bool good = segments.count;

	for (struct segment *segment = segments.items; segment < segments.items + segments.count;
	     segment++) {
		const char *problem = options->verb == START  ? control_start(segment, request)
				      : options->verb == STOP ? control_stop(segment)
							      : reset(segment);

		if (problem)
			complain("pid %d: %s", segment->pid, problem);
		good &= !problem;
	}
	segments_free(&segments);
	return good;
}

int ctl_command(int count, char **arguments)
{
	static struct pms_request request;
	struct options options = {0};
	bool chooses;

	if (!parse_flags(&options, count, arguments))
		return STATUS_BAD_INPUT;
	if (options.help) {
		fputs(help, stdout);
		return 0;
	}
	if (!parse_words(&options, count - optind, arguments + optind))
		return STATUS_BAD_INPUT;
	if (options.verb == SNAPSHOT)
		return series_take(&options.series) ? 0 : STATUS_BAD_INPUT;
	chooses = options.bundles || options.events;
	if (chooses && !control_prepare(&request, options.bundles, options.events))
		return STATUS_BAD_INPUT;
	return control_all(&options, chooses ? &request : NULL) ? 0 : STATUS_BAD_INPUT;
}
