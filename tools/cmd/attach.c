/* 'pmshim attach': measure a process that was started without the library. */
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "attach/attachment.h"
#include "cli/flags.h"
#include "cli/settings_flags.h"
#include "config/template.h"
#include "launch/amend.h"
#include "launch/prepare.h"
#include "live/control.h"
#include "render/render.h"
#include "tool.h"

#define SUMMARY_ROWS 25

static struct {
	uint64_t delay_ns, duration_ns;
	bool children, keeps;
} options;

static struct recorder recorder;

static bool parse_operands(int count, char **operands, int *pid)
{
	if (count != 1)
		complain(
			"attach: one process id is needed; write 'pmshim attach PID -s FUNCTIONS'");
	else if (options.keeps && options.duration_ns)
		complain(
			"attach: --keep returns at once, and takes no --duration; end it with 'pmshim ctl PID unhook'");
	else if (options.keeps && recorder.interval_ns)
		complain(
			"attach: --keep returns at once, and takes no --interval; use 'pmshim ctl PID snapshot --every'");
	else
		return recorder_check(&recorder, "attach") && parse_pid("attach", operands[0], pid);
	return false;
}

static void announce(const struct attachment *attachment)
{
	unsigned count = attachment->order.count;
	size_t children = attachment->hooked.count - 1;
	int pid = attachment->harvest.pid;
	char *line = format_text("pid %d: %u hook%s in", pid, count, count == 1 ? " is" : "s are");

	if (options.children)
		append_text(&line, ", with those in %zu %s", children,
			    children == 1 ? "child" : "children");
	if (options.keeps)
		complain("%s; watch with 'pmshim top %d', and end with 'pmshim ctl %d unhook%s'",
			 line, pid, pid, options.children ? " --children" : "");
	else
		complain("%s; measuring until %s", line,
			 options.duration_ns ? "the time is up" : "Ctrl-C");
	free(line);
}

static void print_summary(const struct harvest *harvest, const char *directory)
{
	struct view view = view_for(stderr);

	view.row_limit = SUMMARY_ROWS;
	fputc('\n', stderr);
	render_summary(&view, &harvest->profile);
	complain("the report is in %s", prepare_shortened(harvest->path, directory));
	if (harvest->is_for_each && harvest->count > 1)
		complain("there are %zu more reports; 'pmshim report' takes their directory",
			 harvest->count - 1);
}

static bool measure(struct attachment *attachment, const struct pms_event_list *events,
		    const sigset_t *stops)
{
	struct harvest *harvest = &attachment->harvest;
	struct system_counts system;
	bool good;

	system_start(&system, events);
	recorder_begin(&recorder);
	attachment_wait(attachment, options.duration_ns, stops);
	system_stop(&system);
	good = attachment_end(attachment);
	if (good && system.wanted)
		amend_first_report(&harvest->path, 1, harvest->pid, &system);
	recorder_finish(&recorder, good ? harvest->path : NULL);
	system_free(&system);
	return good;
}

static bool attach(int pid, const struct pms_settings *settings,
		   const struct pms_event_list *events, const char *directory)
{
	static struct pms_request request;
	const char *bundle = settings->values[PMS_SET_BUNDLE];
	struct attachment attachment = {
		.order = {.verb = PMS_REMOTE_ATTACH,
			  .items = settings->values[PMS_SET_SYMBOLS],
			  .detail = settings->detail,
			  .slower_than = settings->slower_than,
			  .callgraph = settings->callgraph,
			  .id = settings->run_start,
			  .environment = environ,
			  .events = &request,
			  .keeps = options.keeps,
			  .is_quiet = settings->log == PMS_LOG_QUIET,
			  .is_verbose = settings->log == PMS_LOG_DEBUG},
		.harvest = {.pid = pid,
			    .recorder = &recorder,
			    .children = options.children,
			    .form = settings->output,
			    .is_for_each = settings->values[PMS_SET_OUTPUT] &&
					   pms_template_has(settings->output,
							    strlen(settings->output), "p")}};
	/* These end the measuring, and wait while the process is being changed. */
	sigset_t stops = block_stop_signals();
	bool good;

	signal(SIGPIPE, SIG_IGN);
	good = control_pack(&request, events, bundle) && attachment_begin(&attachment);
	if (good && !attachment.order.is_quiet)
		announce(&attachment);
	if (good && !options.keeps)
		good = measure(&attachment, events, &stops);
	if (attachment.harvest.count && !attachment.order.is_quiet)
		print_summary(&attachment.harvest, directory);
	attachment_free(&attachment);
	return good;
}

static int attach_main(int count, char **operands)
{
	struct pms_pool pool = {0};
	struct pms_parser parser = {.pool = &pool, .complain = complain_line, .takes_fields = true};
	struct pms_settings settings;
	struct pms_event_list events;
	struct timespec delay = to_timespec(options.delay_ns);
	bool good;
	int pid;

	if (!parse_operands(count, operands, &pid))
		return STATUS_RUN_FAILED;
	good = prepare_run(&settings, &events, &parser);
	if (good && options.delay_ns)
		nanosleep(&delay, NULL);
	good = good && attach(pid, &settings, &events, parser.directory);
	pms_pool_release(&pool);
	return good ? 0 : STATUS_RUN_FAILED;
}

static const char usage[] =
	"usage: pmshim attach PID [FLAG...]\n"
	"\n"
	"Hooks a running process. At Ctrl-C, after --duration or when the process ends, it restores\n"
	"the code, writes the report and prints a summary on stderr.\n";

static const struct flag flags[] = {
	FLAGS_OF_MEASURING,
	{.name = "children",
	 .is_given = &options.children,
	 .help = "its workers too: those that exist, and those forked later",
	 .manual = "Its workers too: those that exist, and those forked later.\n"
		   "Their figures are merged, unless the report's path has %p."},
	{.name = "keep",
	 .is_given = &options.keeps,
	 .help = "return at once, and leave the hooks in for 'top' and 'ctl'",
	 .manual = "Return as soon as the hooks are in, and leave them for top and ctl.\n"
		   "The process writes the report itself when it exits."},
	{.name = "delay",
	 .value = "TIME",
	 .time_ns = &options.delay_ns,
	 .may_be_zero = true,
	 .help = "wait before attaching: 10, 500ms, 2m"},
	{.name = "duration",
	 .value = "TIME",
	 .time_ns = &options.duration_ns,
	 .help = "measure for only so long"},
	{.name = "interval",
	 .value = "TIME",
	 .time_ns = &recorder.interval_ns,
	 .help = "also keep each interval's figures, for 'report --by time'"},
	FLAGS_OF_OUTPUT,
	{0},
};

const struct command attach_command = {
	.name = "attach",
	.summary = "profile a process that is already running",
	.usage = usage,
	.example = "pmshim attach 4711 -s 'parse_*' --duration 10",
	.flags = flags,
	.run = attach_main,
	.fails_as_run = true,
	.help_column = 23,
	.aligns_long_flags = true,
};
