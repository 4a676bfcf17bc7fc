/* 'pmshim run': profile a command and print what its functions cost. */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <unistd.h>

#include "cli/settings_flags.h"
#include "config/settings.h"
#include "explore/survey.h"
#include "inspect/resolver.h"
#include "launch/amend.h"
#include "launch/collect.h"
#include "launch/launch.h"
#include "launch/prepare.h"
#include "launch/program.h"
#include "launch/valgrind.h"
#include "live/recorder.h"
#include "live/window.h"
#include "model/load.h"
#include "render/render.h"
#include "segment/report.h"
#include "tool.h"

#define SUMMARY_ROWS 25
#define NAMED_REPORTS 3

static struct window window;
static struct recorder recorder;
static struct survey *survey;
static bool uses_valgrind;

static void print_summary(char **paths, size_t count, const char *directory)
{
	struct view view = view_for(stderr);
	struct profile profile = {0};

	/* The library has already printed its notes on stderr. */
	view.row_limit = SUMMARY_ROWS;
	view.with_notes = false;
	if (load_paths(&profile, paths, count)) {
		fputc('\n', stderr);
		render_summary(&view, &profile);
		for (const struct pattern *pattern = profile.patterns; pattern;
		     pattern = pattern->hh.next)
			if (!pattern->matched)
				complain("'%s': %s", pattern->text,
					 resolver_advice(pattern->text, pattern->advice));
		survey_advise(survey, &profile);
	}
	for (size_t i = 0; i < PMS_MIN(count, NAMED_REPORTS); i++)
		complain("the report is in %s", prepare_shortened(paths[i], directory));
	if (count > NAMED_REPORTS)
		complain("there are %zu more reports; 'pmshim report' takes their directory",
			 count - NAMED_REPORTS);
	profile_free(&profile);
}

static void explain_no_report(const struct pms_settings *settings, int status)
{
	if (pms_starts_with(settings->output, "/dev/"))
		return;
	if (status == 128 + SIGKILL)
		complain(
			"no report: SIGKILL leaves no time to write one, and no figures were left in /dev/shm; -v shows why");
	else
		complain(
			"no report: no process that has ended was profiled; a daemon writes its own when it exits, and -v shows what the library does");
}

/* The intervals are of all the processes together, and go in the report of the command's own. */
static void add_intervals(char **paths, size_t count, int pid)
{
	const char *own = count ? paths[0] : NULL;

	for (size_t i = 0; recorder.interval_ns && i < count; i++) {
		int fd = open(paths[i], O_RDONLY | O_CLOEXEC);

		if (pms_report_owner(paths[i]).pid == (uint64_t)pid)
			own = paths[i];
		if (fd >= 0) {
			recorder_add_last(&recorder, fd, paths[i]);
			close(fd);
		}
	}
	recorder_finish(&recorder, own);
}

static int profile_command(char **command, const struct pms_settings *settings,
			   const struct pms_event_list *events, struct pms_parser *parser)
{
	bool aloud = settings->log != PMS_LOG_QUIET;
	struct collection run = {.settings = settings, .parser = parser};
	struct system_counts system;
	glob_t found = {0};
	size_t count = 0;
	int status;

	if (aloud && !uses_valgrind && !settings->selectors.names_functions)
		survey = survey_begin(command);
	inbox_create(&run.inbox, settings->run_start);
	system_start(&system, events);
	recorder_start_thread(&recorder, settings->run_start);
	status = launch_command(command, &run.pid);
	recorder_stop_thread(&recorder);
	system_stop(&system);
	survey_stop(survey);
	/* A closed stderr must not replace the command's exit status with SIGPIPE. */
	signal(SIGPIPE, SIG_IGN);
	collect_reports(&run);
	if (run.pid && (aloud || system.wanted || recorder.interval_ns))
		count = collect_paths(&run, &found);
	if (count && system.wanted)
		amend_first_report(found.gl_pathv, count, run.pid, &system);
	add_intervals(found.gl_pathv, count, run.pid);
	if (count && aloud)
		print_summary(found.gl_pathv, count, parser->directory);
	else if (run.pid && aloud)
		explain_no_report(settings, status);
	globfree(&found);
	survey_free(survey);
	system_free(&system);
	return status;
}

static int run_main(int count, char **operands)
{
	struct pms_pool pool = {0};
	struct pms_parser parser = {.pool = &pool, .complain = complain_line, .takes_fields = true};
	struct pms_settings settings;
	struct pms_event_list events;
	char **wrapped;
	int status;

	if (!count) {
		complain("run: no command is given; write 'pmshim run -- COMMAND'");
		return STATUS_RUN_FAILED;
	}
	if (uses_valgrind && recorder.interval_ns) {
		complain("--interval: no time is measured under --valgrind; leave one of them out");
		return STATUS_RUN_FAILED;
	}
	if (uses_valgrind)
		valgrind_choose_events();
	if (!recorder_check(&recorder, "run") || !prepare_run(&settings, &events, &parser) ||
	    !program_can_be_profiled(operands[0]) ||
	    (uses_valgrind && !valgrind_can_count(&events)) ||
	    !resolver_start(&settings.selectors, operands[0]) || !launch_preload() ||
	    !window_open(&window, settings.run_start))
		return STATUS_RUN_FAILED;

	wrapped = uses_valgrind ? valgrind_wrap(operands) : NULL;
	status = profile_command(wrapped ? wrapped : operands, &settings, &events, &parser);
	free(wrapped);
	window_close(&window);
	pms_pool_release(&pool);
	return status;
}

static const char usage[] =
	"usage: pmshim run [FLAG...] [--] COMMAND [ARGUMENT...]\n"
	"\n"
	"Runs the command with the library preloaded, prints a summary on stderr, and exits as the\n"
	"command did. Each flag sets the variable that is named after it.\n";

static const struct flag flags[] = {
	FLAGS_OF_MEASURING,
	{.name = "valgrind",
	 .is_given = &uses_valgrind,
	 .help = "count instructions exactly under Valgrind, with no PMU",
	 .manual = "Count under Valgrind, exactly and with no PMU.\n"
		   "Instructions take the place of time.\n"
		   "The other events are branches, L1-dcache-loads and L1-dcache-stores.\n"
		   "The Valgrind tool is a separate program, which links Valgrind's GPL code."},
	{.name = "delay",
	 .value = "TIME",
	 .time_ns = &window.delay_ns,
	 .may_be_zero = true,
	 .help = "leave a warm-up out: 10, 500ms, 2m"},
	{.name = "duration",
	 .value = "TIME",
	 .time_ns = &window.duration_ns,
	 .help = "then measure for only so long. The command runs on",
	 .manual = "Then measure for only so long.\nThe command runs on."},
	{.name = "interval",
	 .value = "TIME",
	 .time_ns = &recorder.interval_ns,
	 .help = "also keep each interval's figures, for 'report --by time'"},
	FLAGS_OF_OUTPUT,
	{0},
};

const struct command run_command = {
	.name = "run",
	.summary = "profile a command and print what its functions cost",
	.usage = usage,
	.example = "pmshim run -s '*_node_fn/items=ret' -- ./router",
	.flags = flags,
	.run = run_main,
	.runs_program = true,
	.help_column = 23,
	.aligns_long_flags = true,
};
