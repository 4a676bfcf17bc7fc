/* 'pmshim explore': find where a program's time goes, with no functions named. */
#include "explore/explore.h"

#include <unistd.h>

#include "cli/flags.h"
#include "config/template.h"
#include "launch/prepare.h"
#include "live/control.h"
#include "live/segment.h"
#include "model/save.h"
#include "output.h"
#include "render/first_look.h"
#include "segment/place.h"
#include "tool.h"

#define FREQUENCY_MAX 20000
#define BUDGET_MAX 1000

static struct {
	struct exploration exploration;
	const char *pid, *bundle, *output;
	size_t frequency;
	bool is_quiet;
} options = {.exploration.budget = 0.03, .frequency = 999};

static bool parse_budget(const char *command, const struct flag *flag, const char *value)
{
	char *end;
	double percent = strtod(value, &end);

	options.exploration.budget = percent / 100;
	if (end != value && (!*end || strcmp(end, "%") == 0) && percent >= 0 &&
	    percent <= BUDGET_MAX)
		return true;
	complain("%s: --%s '%s' is not a percentage from 0 to %d; give 3, or 0 for samples alone",
		 command, flag->name, value, BUDGET_MAX);
	return false;
}

/* The flags become the tool's own variables. The command gets this copy, which is without them. */
static char **apply_flags(void)
{
	size_t count = count_words(environ);
	char **before;

	before = memcpy(checked(calloc(count + 1, sizeof(*before))), environ,
			count * sizeof(*before));
	if (options.bundle)
		setenv(pms_setting_name(PMS_SET_BUNDLE), options.bundle, 1);
	if (options.output)
		setenv(pms_setting_name(PMS_SET_OUTPUT), options.output, 1);
	return before;
}

/* Returns the path, allocated; or NULL after printing an error. */
static char *save(struct profile *profile, const char *form)
{
	char buffer[PMS_PATH_MAX], pid[16];
	struct pms_text path = PMS_TEXT(buffer);
	struct pms_template_values values = {pid, options.exploration.program,
					     profile->longest->host};
	FILE *draft;

	snprintf(pid, sizeof(pid), "%d", options.exploration.pid);
	pms_template_expand(&path, form, &values, false);
	draft = output_begin(buffer);
	if (!draft)
		return NULL;
	pms_place_make_directory(buffer);
	output_move_aside(buffer);
	return output_finish(draft, buffer, false, -save_profile(profile, fileno(draft)))
		       ? format_text("%s", buffer)
		       : NULL;
}

static void print_summary(struct profile *profile, const char *path, const char *directory)
{
	struct view view = view_for(stderr);

	fputc('\n', stderr);
	if (path)
		complain("the report is in %s", prepare_shortened(path, directory));
	render_first_look(&view, profile);
}

static bool has_one_subject(int count)
{
	if (count && options.pid)
		complain("explore: both a command and --pid are given; leave one out");
	else if (!count && !options.pid)
		complain(
			"explore: there is nothing to look at; write 'pmshim explore -- COMMAND', or give --pid");
	else if (count && options.exploration.duration_ns)
		complain(
			"explore: --duration is for --pid; to end a command early, put 'timeout TIME' before it");
	else if (options.frequency > FREQUENCY_MAX)
		complain("explore: --frequency %zu would slow the program down; give at most %d",
			 options.frequency, FREQUENCY_MAX);
	else
		return count || parse_pid("explore", options.pid, &options.exploration.pid);
	return false;
}

static int explore_main(int count, char **operands)
{
	struct exploration *exploration = &options.exploration;
	struct pms_pool pool = {0};
	struct pms_parser parser = {.pool = &pool, .complain = complain_line};
	struct pms_settings settings;
	static struct pms_event_list events;
	static struct pms_request request;
	struct profile profile = {0};

	exploration->environment = apply_flags();
	if (!has_one_subject(count) || !prepare_run(&settings, &events, &parser) ||
	    !control_pack(&request, &events, settings.values[PMS_SET_BUNDLE]))
		return STATUS_RUN_FAILED;
	exploration->events = &request;
	exploration->bundle =
		settings.values[PMS_SET_BUNDLE] ? settings.values[PMS_SET_BUNDLE] : "";
	exploration->run = settings.run_start;
	exploration->command = count ? operands : NULL;
	exploration->period_ns = PMS_NS_PER_SECOND / options.frequency;
	if (explore(exploration, &profile)) {
		char *path = save(&profile, settings.output);

		if (!path)
			path = save(&profile, settings.fallback_output);
		if (!options.is_quiet && settings.log != PMS_LOG_QUIET)
			print_summary(&profile, path, parser.directory);
		if (!path && !count)
			exploration->status = STATUS_RUN_FAILED;
		free(path);
	}
	profile_free(&profile);
	free(exploration->environment);
	pms_pool_release(&pool);
	return exploration->status;
}

static const char usage[] =
	"usage: pmshim explore [FLAG...] [--] COMMAND [ARGUMENT...]\n"
	"       pmshim explore --pid PID [FLAG...]\n"
	"\n"
	"Samples the command or process, with its threads and children, and hooks the functions\n"
	"that carry the time. It prints where that went on stderr, and exits as the command did.\n";

static const struct flag flags[] = {
	{.name = "pid",
	 .letter = 'p',
	 .value = "PID",
	 .text = &options.pid,
	 .help = "a running process, until it ends or you press Ctrl-C"},
	{.name = "duration",
	 .value = "TIME",
	 .time_ns = &options.exploration.duration_ns,
	 .help = "with --pid, look for only so long: 10, 500ms, 2m"},
	{.name = "budget",
	 .value = "PERCENT",
	 .parse = parse_budget,
	 .help = "the share of CPU time that hooks may add; 3 is the default,\nand 0 takes samples alone"},
	{.name = "bundle",
	 .letter = 'b',
	 .value = "LIST",
	 .text = &options.bundle,
	 .completes = "bundles",
	 .help = "events for the hooked calls, from 'pmshim list bundles'"},
	{.name = "frequency",
	 .letter = 'F',
	 .value = "HZ",
	 .count = &options.frequency,
	 .counts = "samples a second",
	 .help = "samples in a second of CPU time; 999 is the default"},
	{.name = "output",
	 .letter = 'o',
	 .value = "PATH",
	 .text = &options.output,
	 .completes = "files",
	 .help = "the report, with %p, %e, %h, %r, %q{VAR} and %%"},
	{.name = "quiet",
	 .letter = 'q',
	 .is_given = &options.is_quiet,
	 .help = "no warnings and no summary"},
	{0},
};

const struct command explore_command = {
	.name = "explore",
	.summary = "find where a program's time goes; start here",
	.usage = usage,
	.example = "pmshim explore -- ./server",
	.flags = flags,
	.run = explore_main,
	.runs_program = true,
	.aligns_long_flags = true,
};
