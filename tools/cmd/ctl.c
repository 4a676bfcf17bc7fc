#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/flags.h"
#include "live/series.h"
#include "live/snapshot.h"
#include "live/steer.h"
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

struct order {
	struct series series;
	enum verb verb;
	const char *bundles, *events;
	bool help;
};

static bool parse_flags(struct order *order, int count, char **arguments)
{
	static const struct option flags[] = {
		{"children", no_argument, NULL, 'c'},	  {"events", required_argument, NULL, 'e'},
		{"output", required_argument, NULL, 'o'}, {"reset", no_argument, NULL, 'r'},
		{"every", required_argument, NULL, 'v'},  {"count", required_argument, NULL, 'n'},
		{"help", no_argument, NULL, 'h'},	  {0},
	};
	struct series *series = &order->series;
	bool good = true;

	for (int flag;
	     good && (flag = getopt_long(count, arguments, ":e:o:h", flags, NULL)) != -1;) {
		order->help |= flag == 'h';
		order->events = flag == 'e' ? optarg : order->events;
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

static bool parse_words(struct order *order, int count, char **words)
{
	static const char *const verbs[] = {"start", "stop", "reset", "snapshot"};
	const struct series *series = &order->series;

	if (count < 2) {
		complain("ctl: a process id and a command are needed; write 'pmshim ctl PID "
			 "start', or stop, reset or snapshot");
		return false;
	}
	if (!parse_pid("ctl", words[0], &order->series.pid))
		return false;
	while (order->verb < VERBS && strcasecmp(words[1], verbs[order->verb]) != 0)
		order->verb++;
	order->bundles = count > 2 ? words[2] : NULL;
	if (order->verb == VERBS)
		complain("ctl: '%s' is not known; use start, stop, reset or snapshot", words[1]);
	else if (count > (order->verb == START ? 3 : 2) ||
		 (order->events && order->verb != START) ||
		 (order->verb != SNAPSHOT &&
		  (series->output || series->resets || series->every_ns)) ||
		 (series->count && !series->every_ns))
		complain("ctl: %s does not take all of that; see 'pmshim ctl --help'",
			 verbs[order->verb]);
	else
		return order->verb != SNAPSHOT || has_output("ctl", series->output);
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

static bool steer_all(const struct order *order, const struct pms_request *request)
{
	struct segments segments =
		segments_of_process(order->series.pid, order->series.children, false);
	bool good = segments.count;

	for (struct segment *segment = segments.items; segment < segments.items + segments.count;
	     segment++) {
		const char *problem = order->verb == START  ? steer_start(segment, request)
				      : order->verb == STOP ? steer_stop(segment)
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
	struct order order = {0};
	bool chooses;

	if (!parse_flags(&order, count, arguments))
		return STATUS_BAD_INPUT;
	if (order.help) {
		fputs(help, stdout);
		return 0;
	}
	if (!parse_words(&order, count - optind, arguments + optind))
		return STATUS_BAD_INPUT;
	if (order.verb == SNAPSHOT)
		return series_take(&order.series) ? 0 : STATUS_BAD_INPUT;
	chooses = order.bundles || order.events;
	if (chooses && !steer_prepare(&request, order.bundles, order.events))
		return STATUS_BAD_INPUT;
	return steer_all(&order, chooses ? &request : NULL) ? 0 : STATUS_BAD_INPUT;
}
