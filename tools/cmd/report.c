#include <errno.h>
#include <strings.h>

#include "cmd/commands.h"
#include "model/load.h"
#include "render/render.h"
#include "tool.h"

static const char help[] =
	"usage: pmshim report [FLAG...] PATH...\n"
	"\n"
	"Prints reports, summed. A PATH is a report, or a directory of *.json and *.json.gz.\n"
	"\n"
	"  --format table|csv   a table that fits the terminal (the default), or CSV\n"
	"  --by callee|thread   sum over threads (the default), or show each\n"
	"  --hooks              how each function was hooked, or why it was not\n"
	"  --raw                leave the probes' own cost in\n"
	"\n"
	"Example: pmshim report --by thread pmshim.server.4711.json\n";

struct request {
	bool csv, by_thread, hooks, raw, help;
};

/* Sets *second to whether the flag's value is the second of its two. */
static bool choose(const char *flag, const char *usual, const char *other, bool *second)
{
	*second = strcasecmp(optarg, other) == 0;
	if (*second || strcasecmp(optarg, usual) == 0)
		return true;
	complain("report: %s '%s' is not known; use %s or %s", flag, optarg, usual, other);
	return false;
}

static bool parse_flags(struct request *request, int count, char **arguments)
{
	static const struct option flags[] = {
		{"format", required_argument, NULL, 'f'}, {"by", required_argument, NULL, 'b'},
		{"hooks", no_argument, NULL, 'k'},	  {"raw", no_argument, NULL, 'r'},
		{"help", no_argument, NULL, 'h'},	  {0},
	};
	bool good = true;

	for (int flag; good && (flag = getopt_long(count, arguments, ":h", flags, NULL)) != -1;) {
		request->hooks |= flag == 'k';
		request->raw |= flag == 'r';
		request->help |= flag == 'h';
		if (flag == 'f') {
			good = choose("--format", "table", "csv", &request->csv);
		} else if (flag == 'b') {
			good = choose("--by", "callee", "thread", &request->by_thread);
		} else if (flag == ':' || flag == '?') {
			complain_of_flag(flag, arguments);
			good = false;
		}
	}
	if (good && !request->help && optind == count) {
		complain("report: no report is named; give a pmshim.*.json file, or a directory of "
			 "them");
		good = false;
	}
	return good;
}

static bool print(const struct request *request, struct profile *profile)
{
	struct view view = view_for(stdout);

	profile_sort(profile);
	if (request->csv)
		(request->hooks ? render_hooks_csv : render_rows_csv)(stdout, profile);
	else
		(request->hooks ? render_hooks : render_summary)(&view, profile);
	if (fflush(stdout) == 0 && !ferror(stdout))
		return true;
	complain("standard output: %s; what was printed is not whole", strerror(errno));
	return false;
}

int report_command(int count, char **arguments)
{
	struct request request = {0};
	struct profile profile = {0};
	bool done;

	if (!parse_flags(&request, count, arguments))
		return STATUS_BAD_INPUT;
	if (request.help) {
		fputs(help, stdout);
		return 0;
	}
	profile.by_thread = request.by_thread;
	profile.raw = request.raw;
	done = load_paths(&profile, arguments + optind, count - optind) &&
	       print(&request, &profile);
	profile_free(&profile);
	return done ? 0 : STATUS_BAD_INPUT;
}
