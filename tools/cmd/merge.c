#include "cmd/commands.h"
#include "cmd/flags.h"
#include "model/load.h"
#include "model/save.h"
#include "output.h"
#include "tool.h"

static const char help[] =
	"usage: pmshim merge -o OUT PATH...\n"
	"\n"
	"Sums reports into one, which keeps each callee's least, mean and greatest time over\n"
	"them, and the slowest rank. Merged reports can be merged again. A PATH is a report,\n"
	"or a directory of *.json and *.json.gz.\n"
	"\n"
	"  -o, --output OUT   the file, gzipped if it ends in .gz; or - for standard output\n"
	"\n"
	"Example: pmshim merge -o job.json ranks/\n";

static bool save(const struct profile *profile)
{
	FILE *draft = output_begin(profile->destination);

	return draft && output_finish(draft, profile->destination, false,
				      -save_profile(profile, fileno(draft)));
}

int merge_command(int count, char **arguments)
{
	static const struct option flags[] = {
		{"output", required_argument, NULL, 'o'}, {"help", no_argument, NULL, 'h'}, {0}};
	struct profile profile = {0};
	bool done;

	for (int flag; (flag = getopt_long(count, arguments, ":o:h", flags, NULL)) != -1;) {
		if (flag == 'h') {
			fputs(help, stdout);
			return 0;
		}
		if (flag != 'o') {
			complain_of_flag(flag, arguments);
			return STATUS_BAD_INPUT;
		}
		profile.destination = optarg;
	}
	done = has_output("merge", profile.destination) && has_paths("merge", count) &&
	       load_paths(&profile, arguments + optind, count - optind) && save(&profile);
	profile_free(&profile);
	return done ? 0 : STATUS_BAD_INPUT;
}
