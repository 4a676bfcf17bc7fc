/* 'pmshim run': profile a command and print what its functions cost. */
#include <glob.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cli/flags.h"
#include "config/settings.h"
#include "config/template.h"
#include "explore/survey.h"
#include "inspect/resolver.h"
#include "launch/amend.h"
#include "launch/collect.h"
#include "launch/launch.h"
#include "launch/program.h"
#include "live/window.h"
#include "model/load.h"
#include "render/render.h"
#include "rt/sys.h"
#include "segment/place.h"
#include "tool.h"

#define SUMMARY_ROWS 25
#define NAMED_REPORTS 3

static struct window window;
static struct survey *survey;

/* Sets PMSHIM_RUN, which the library copies into each report, so that this run's can be found. */
static void announce_run(void)
{
	char *directory = getcwd(NULL, 0);
	char *run = format_text("%lu:%d:%s", pms_sys_clock_ns(CLOCK_REALTIME), getpid(),
				directory ? directory : ".");

	setenv(pms_setting_name(PMS_SET_RUN), run, 1);
	free(run);
	free(directory);
}

/*
 * Done before the command starts, so that a long run is not lost for want of a directory. The part
 * of it from the first placeholder on is left to each process.
 */
static bool prepare_directory(const struct pms_settings *settings)
{
	char buffer[PMS_PATH_MAX];
	struct pms_text path = PMS_TEXT(buffer);
	struct stat status;
	int error;

	pms_template_expand(&path, settings->output,
			    &(struct pms_template_values){"\n", "\n", "\n"}, false);
	if (!settings->values[PMS_SET_OUTPUT] ||
	    (stat(buffer, &status) == 0 && !S_ISREG(status.st_mode)))
		return true;
	buffer[strcspn(buffer, "\n")] = '\0';
	buffer[pms_base_name(buffer) - buffer] = '\0';
	error = pms_place_make_directory(buffer);
	if (!error)
		error = pms_place_check(buffer);
	if (error)
		complain("PMSHIM_OUTPUT: %s: %s; choose another directory with -o", buffer,
			 pms_error_text(error));
	return !error;
}

static const char *shortened(const char *path, const char *directory)
{
	size_t length = strlen(directory);

	return strncmp(path, directory, length) == 0 && path[length] == '/' ? path + length + 1
									    : path;
}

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
				complain("'%s': %s", pattern->text, pattern->advice);
		survey_advise(survey, &profile);
	}
	for (size_t i = 0; i < PMS_MIN(count, NAMED_REPORTS); i++)
		complain("the report is in %s", shortened(paths[i], directory));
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

static int profile_command(char **command, const struct pms_settings *settings,
			   const struct pms_event_list *events, struct pms_parser *parser)
{
	bool aloud = settings->log != PMS_LOG_QUIET;
	struct collection run = {.settings = settings, .parser = parser};
	struct system_counts system;
	glob_t found = {0};
	size_t count = 0;
	int status;

	if (aloud && !settings->selectors.names_functions)
		survey = survey_begin(command);
	system_start(&system, events);
	status = launch_command(command, &run.pid);
	system_stop(&system);
	survey_stop(survey);
	/* A closed stderr must not replace the command's exit status with SIGPIPE. */
	signal(SIGPIPE, SIG_IGN);
	if (run.pid)
		collect_reports(&run);
	if (run.pid && (aloud || system.wanted))
		count = collect_paths(&run, &found);
	if (count && system.wanted)
		amend_first_report(found.gl_pathv, count, run.pid, &system);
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
	int status;

	if (!count) {
		complain("run: no command is given; write 'pmshim run -- COMMAND'");
		return STATUS_RUN_FAILED;
	}
	announce_run();
	pms_settings_read(&settings, environ, &parser);
	pms_settings_parse(&settings, environ, &parser);
	pms_events_from_settings(&events, &settings, environ, &parser);
	if (parser.complaints || !settings.output || !prepare_directory(&settings) ||
	    !program_can_be_profiled(operands[0]) ||
	    !resolver_start(&settings.selectors, operands[0]) || !launch_preload() ||
	    !window_open(&window, settings.run_start))
		return STATUS_RUN_FAILED;

	status = profile_command(operands, &settings, &events, &parser);
	window_close(&window);
	pms_pool_release(&pool);
	return status;
}

static struct choice callgraph_at(size_t index)
{
	return (struct choice){.name = pms_setting_words(PMS_SET_CALLGRAPH)[index]};
}

static const char usage[] =
	"usage: pmshim run [FLAG...] [--] COMMAND [ARGUMENT...]\n"
	"\n"
	"Runs the command with the library preloaded, prints a summary on stderr, and exits as the\n"
	"command did. Each flag sets the variable that is named after it.\n";

static const struct flag flags[] = {
	{.name = "symbols",
	 .letter = 's',
	 .value = "LIST",
	 .parse = flag_add_to_variable,
	 .setting = PMS_SET_SYMBOLS,
	 .help = "functions: [!]PATTERN[@MODULE][/OPTION], @FILE or preset:NAME\n"
		 "options: items=EXPR, callee=EXPR, name=EXPR, key=EXPR, count",
	 .manual = "The functions to hook.\n"
		   "With debug information, an expression may name parameters and fields,\n"
		   "as in items=frame->count."},
	{.name = "bundle",
	 .letter = 'b',
	 .value = "LIST",
	 .parse = flag_add_to_variable,
	 .setting = PMS_SET_BUNDLE,
	 .completes = "bundles",
	 .help = "from 'pmshim list bundles'; inst-and-clock is the default",
	 .manual = "Bundles of events and metrics."},
	{.name = "events",
	 .letter = 'e',
	 .value = "LIST",
	 .parse = flag_add_to_variable,
	 .setting = PMS_SET_EVENTS,
	 .completes = "events",
	 .help = "events, as perf or libpfm4 names them"},
	{.name = "callgraph",
	 .letter = 'g',
	 .value = "HOW",
	 .parse = flag_set_variable,
	 .setting = PMS_SET_CALLGRAPH,
	 .choice_at = callgraph_at,
	 .help = "off, hooked (paths through hooked functions) or full"},
	{.name = "detail",
	 .letter = 'd',
	 .parse = flag_set_variable,
	 .setting = PMS_SET_DETAIL,
	 .implies = "on",
	 .help = "keep latency histograms, the slowest calls and cost by batch size"},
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
	{.name = "output",
	 .letter = 'o',
	 .value = "PATH",
	 .parse = flag_set_variable,
	 .setting = PMS_SET_OUTPUT,
	 .completes = "files",
	 .help = "the report, with %p, %e, %h, %r, %q{VAR} and %%"},
	{.name = "quiet",
	 .letter = 'q',
	 .parse = flag_set_variable,
	 .setting = PMS_SET_LOG,
	 .implies = "quiet",
	 .help = "no warnings and no summary (PMSHIM_LOG=quiet)"},
	{.name = "verbose",
	 .letter = 'v',
	 .parse = flag_set_variable,
	 .setting = PMS_SET_LOG,
	 .implies = "debug",
	 .help = "say what the library does (PMSHIM_LOG=debug)"},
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
