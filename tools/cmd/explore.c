/* 'pmshim explore': find where a program's time goes, with no functions named. */
#include "explore/explore.h"

#include <sys/stat.h>
#include <unistd.h>

#include "cli/flags.h"
#include "config/template.h"
#include "launch/destination.h"
#include "live/segment.h"
#include "model/save.h"
#include "output.h"
#include "render/first_look.h"
#include "segment/place.h"
#include "tool.h"

#define FREQUENCY_MAX 20000

static struct {
	struct exploration exploration;
	const char *pid;
	size_t frequency;
} options = {.frequency = 999};

/* As in the library, no report overwrites another. */
static void set_aside(const char *path)
{
	char *old = format_text("%s.old", path);
	struct stat status;

	if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
		rename(path, old);
	free(old);
}

/* Returns the path, allocated; or NULL after printing an error. */
static char *save(const struct profile *profile, const char *form)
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
	set_aside(buffer);
	return output_finish(draft, buffer, false, -save_profile(profile, fileno(draft)))
		       ? format_text("%s", buffer)
		       : NULL;
}

static void print_summary(const struct profile *profile, const char *path, const char *directory)
{
	struct view view = view_for(stderr);

	fputc('\n', stderr);
	if (path)
		complain("the report is in %s", destination_shortened(path, directory));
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
	struct profile profile = {0};

	pms_settings_read(&settings, environ, &parser);
	pms_settings_parse(&settings, environ, &parser);
	if (!has_one_subject(count) || parser.complaints || !settings.output ||
	    !destination_prepare(&settings))
		return STATUS_RUN_FAILED;
	exploration->command = count ? operands : NULL;
	exploration->period_ns = PMS_NS_PER_SECOND / options.frequency;
	if (explore(exploration, &profile)) {
		char *path = save(&profile, settings.output);

		if (!path)
			path = save(&profile, settings.fallback_output);
		if (settings.log != PMS_LOG_QUIET)
			print_summary(&profile, path, parser.directory);
		if (!path && !count)
			exploration->status = STATUS_RUN_FAILED;
		free(path);
	}
	profile_free(&profile);
	pms_pool_release(&pool);
	return exploration->status;
}

static const char usage[] =
	"usage: pmshim explore [FLAG...] [--] COMMAND [ARGUMENT...]\n"
	"       pmshim explore --pid PID [FLAG...]\n"
	"\n"
	"Samples the command or process, with its threads and children, and prints where the time\n"
	"went on stderr. It exits as the command did.\n";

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
	{.name = "frequency",
	 .letter = 'F',
	 .value = "HZ",
	 .count = &options.frequency,
	 .counts = "samples a second",
	 .help = "samples in a second of CPU time; 999 is the default"},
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
