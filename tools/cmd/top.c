#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/flags.h"
#include "live/segment.h"
#include "output.h"
#include "tool.h"
#include "top/screen.h"
#include "top/show.h"

static const char help[] =
	"usage: pmshim top [FLAG...] PID\n"
	"       pmshim top\n"
	"\n"
	"Shows what a running process and its workers did in the last interval, and resets\n"
	"nothing. On a terminal, h lists the keys. Into a pipe, or with --count, it prints one\n"
	"interval after another. With no PID, it lists the processes that can be watched.\n"
	"\n"
	"  --interval TIME   1 second by default: 10, 500ms, 2m\n"
	"  --count N         print so many intervals, and exit\n"
	"  --by GROUP        callee (the default), thread or process\n"
	"  --sort KEY        self (the default), total, calls, items, name, an event or a metric\n"
	"  --filter GLOB     only the names that match it, or contain it\n"
	"  --limit N         only the first N rows of each table\n"
	"  --raw             leave the probes' own cost in\n"
	"\n"
	"Example: pmshim top --sort calls 4711\n";

struct request {
	struct view view;
	uint64_t interval_ns;
	size_t count; /* or 0, until the process ends */
	bool help;
};

static bool take_flag(struct request *request, int flag, char **arguments)
{
	static const char *const names[] = {"callee", "thread", "process", NULL};
	static const enum grouping groups[] = {BY_CALLEE, BY_THREAD, BY_PROCESS};
	int choice;

	switch (flag) {
	case 'i':
		return flag_time("top", "--interval", false, &request->interval_ns);
	case 'c':
		return flag_count("top", &request->count);
	case 'b':
		choice = flag_choice("top", "--by", names);
		request->view.query.by = groups[PMS_MAX(choice, 0)];
		return choice >= 0;
	default:
		request->help |= flag == 'h';
		return flag_of_view(&request->view, flag, arguments);
	}
}

static bool parse_flags(struct request *request, int count, char **arguments)
{
	static const struct option flags[] = {
		{"interval", required_argument, NULL, 'i'},
		{"count", required_argument, NULL, 'c'},
		{"by", required_argument, NULL, 'b'},
		{"sort", required_argument, NULL, 's'},
		{"filter", required_argument, NULL, 'F'},
		{"limit", required_argument, NULL, 'n'},
		{"raw", no_argument, NULL, 'r'},
		{"help", no_argument, NULL, 'h'},
		{0},
	};

	for (int flag; (flag = getopt_long(count, arguments, ":h", flags, NULL)) != -1;)
		if (!take_flag(request, flag, arguments))
			return false;
	if (count - optind > 1)
		complain("top: it takes one process id; see 'pmshim top --help'");
	return count - optind <= 1;
}

static bool print_interval(const struct frame *frame, const struct view *view, bool is_first)
{
	char *heading = frame_heading(frame);

	printf("%s%s\n", is_first ? "" : "\n", heading);
	frame_print(frame, view);
	free(heading);
	if (is_first || frame->has_ended)
		frame_print_notes(frame, view);
	return output_flush_stdout();
}

static bool print_intervals(struct watch *watch, const struct request *request)
{
	bool good = true, has_ended = false;

	for (size_t done = 0; good && !has_ended && (!request->count || done < request->count);
	     done++) {
		struct frame *frame;

		for (uint64_t left; (left = watch_wait_ns(watch, request->interval_ns));)
			nanosleep(&(struct timespec){(time_t)(left / PMS_NS_PER_SECOND),
						     (long)(left % PMS_NS_PER_SECOND)},
				  NULL);
		frame = watch_step(watch);
		good = print_interval(frame, &request->view, !done);
		has_ended = frame->has_ended;
		frame_free(frame);
	}
	return good;
}

/* Each worker takes two descriptors while they are being listed. */
static void allow_many_workers(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool follow(struct watch *watch, const struct request *request)
{
	struct console console = {.watch = watch, .view = request->view};
	bool is_interactive = !request->count && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO),
	     good;

	allow_many_workers();
	console.frame = watch_step(watch);
	if (console.frame->has_ended && console.frame->program)
		complain("pid %d: it has just ended; read the report that it wrote", watch->pid);
	good = !console.frame->has_ended && frame_can_sort(console.frame, request->view.query.sort);
	if (good && !(is_interactive && screen_run(&console, request->interval_ns)))
		good = print_intervals(watch, request);
	frame_free(console.frame);
	watch_end(watch);
	return good;
}

int top_command(int count, char **arguments)
{
	struct request request = {.view = view_for(stdout), .interval_ns = PMS_NS_PER_SECOND};
	struct watch watch = {0};

	request.view.with_rates = true;
	if (!parse_flags(&request, count, arguments))
		return STATUS_BAD_INPUT;
	if (request.help) {
		fputs(help, stdout);
		return 0;
	}
	if (optind == count) {
		print_candidates(&request.view);
		return output_flush_stdout() ? 0 : STATUS_BAD_INPUT;
	}
	if (!parse_pid("top", arguments[optind], &watch.pid))
		return STATUS_BAD_INPUT;
	return follow(&watch, &request) ? 0 : STATUS_BAD_INPUT;
}
