/* 'pmshim merge': sum the reports of many processes or machines into one. */
#include "cli/flags.h"
#include "model/load.h"
#include "model/save.h"
#include "output.h"
#include "tool.h"

static const char *output;

static bool save(struct profile *profile)
{
	FILE *draft = output_begin(profile->destination);

	return draft && output_finish(draft, profile->destination, false,
				      -save_profile(profile, fileno(draft)));
}

static int merge_main(int count, char **operands)
{
	struct profile profile = {.destination = output};
	bool done = has_output("merge", output) && has_paths("merge", count) &&
		    load_paths(&profile, operands, count) && save(&profile);

	profile_free(&profile);
	return done ? 0 : STATUS_BAD_INPUT;
}

static const char usage[] =
	"usage: pmshim merge -o OUT PATH...\n"
	"\n"
	"Sums reports into one, which keeps each callee's least, mean and greatest time over\n"
	"them, and the slowest rank. Merged reports can be merged again. A PATH is a report,\n"
	"or a directory of *.json and *.json.gz.\n";

static const struct flag flags[] = {
	{FLAG_OUTPUT(&output),
	 .help = "the file, gzipped if it ends in .gz; or - for standard output"},
	{0},
};

const struct command merge_command = {
	.name = "merge",
	.summary = "sum the reports of many processes or machines into one",
	.usage = usage,
	.example = "pmshim merge -o job.json ranks/",
	.flags = flags,
	.run = merge_main,
};
