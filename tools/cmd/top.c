/* 'pmshim top': watch what the functions of a running process cost. */
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "cli/flags.h"
#include "live/segment.h"
#include "output.h"
#include "tool.h"
#include "top/screen.h"
#include "top/show.h"

static struct {
	struct view view;
	int group; /* an index into group_names[] and groups[] */
	uint64_t interval_ns;
	size_t count; /* or 0, until the process ends */
} options = {.view = {.row_limit = SIZE_MAX, .with_rates = true}, .interval_ns = PMS_NS_PER_SECOND};

static const char *const group_names[] = {"callee", "thread", "process", NULL};
static const enum grouping groups[] = {BY_CALLEE, BY_THREAD, BY_PROCESS};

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

static bool print_intervals(struct watch *watch)
{
	bool good = true, has_ended = false;

	for (size_t done = 0; good && !has_ended && (!options.count || done < options.count);
	     done++) {
		struct frame *frame;

		for (uint64_t left; (left = watch_wait_ns(watch, options.interval_ns));)
			nanosleep(&(struct timespec){(time_t)(left / PMS_NS_PER_SECOND),
						     (long)(left % PMS_NS_PER_SECOND)},
				  NULL);
		frame = watch_step(watch);
		good = print_interval(frame, &options.view, !done);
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

static bool follow(struct watch *watch)
{
	struct console console = {.watch = watch, .view = options.view};
	bool is_interactive = !options.count && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO), good;

	allow_many_workers();
	console.frame = watch_step(watch);
	if (console.frame->has_ended && console.frame->program)
		complain("pid %d: it has just ended; read the report that it wrote", watch->pid);
	good = !console.frame->has_ended && frame_can_sort(console.frame, options.view.query.sort);
	if (good && !(is_interactive && screen_run(&console, options.interval_ns)))
		good = print_intervals(watch);
	frame_free(console.frame);
	watch_end(watch);
	return good;
}

static int top_main(int count, char **operands)
{
	struct watch watch = {0};

	view_open(&options.view, stdout);
	options.view.query.by = groups[options.group];
	if (count > 1) {
		complain("top: it takes one process id; see 'pmshim top --help'");
		return STATUS_BAD_INPUT;
	}
	if (!count) {
		print_candidates(&options.view);
		return output_flush_stdout() ? 0 : STATUS_BAD_INPUT;
	}
	return parse_pid("top", operands[0], &watch.pid) && follow(&watch) ? 0 : STATUS_BAD_INPUT;
}

static const char usage[] =
	"usage: pmshim top [FLAG...] PID\n"
	"       pmshim top\n"
	"\n"
	"Shows what a running process and its workers did in the last interval, and resets\n"
	"nothing. On a terminal, h lists the keys. Into a pipe, or with --count, it prints one\n"
	"interval after another. With no PID, it lists the processes that can be watched.\n";

static const struct flag flags[] = {
	{.name = "interval",
	 .value = "TIME",
	 .time_ns = &options.interval_ns,
	 .help = "1 second by default: 10, 500ms, 2m"},
	{.name = "count",
	 .value = "N",
	 .count = &options.count,
	 .help = "print so many intervals, and exit",
	 .manual = "Print so many intervals as plain text, and exit.\n"
		   "Into a pipe, intervals are always plain."},
	{.name = "by",
	 .value = "GROUP",
	 .choice = &options.group,
	 .words = group_names,
	 .help = "callee (the default), thread or process"},
	{.name = "sort",
	 .value = "KEY",
	 .text = &options.view.query.sort,
	 .words = sort_keys,
	 .help = "self (the default), total, calls, items, name, p50, p99,\n"
		 "p99.9, max, or the name of an event or metric"},
	{FLAG_FILTER(&options.view.query.filter)},
	{FLAG_LIMIT(&options.view.row_limit), .help = "only the first N rows of each table"},
	{FLAG_RAW(&options.view.query.raw)},
	{0},
};

const struct command top_command = {
	.name = "top",
	.summary = "watch what the functions of a running process cost",
	.usage = usage,
	.example = "pmshim top --sort calls 4711",
	.flags = flags,
	.run = top_main,
};
