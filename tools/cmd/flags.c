#include "cmd/flags.h"

#include <getopt.h>
#include <stdlib.h>
#include <strings.h>

#include "rt/text.h"
#include "tool.h"

const char *const format_names[] = {"table", "csv", "markdown", "json", NULL};

int flag_choice(const char *command, const char *flag, const char *const *choices)
{
	char *known = NULL;

	for (int i = 0; choices[i]; i++)
		if (strcasecmp(optarg, choices[i]) == 0)
			return i;
	for (int i = 0; choices[i]; i++)
		append_text(&known, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
	complain("%s: %s '%s' is not known; use %s", command, flag, optarg, known);
	free(known);
	return -1;
}

bool flag_limit(const char *command, size_t *most_rows)
{
	uint64_t limit;
	const char *end = pms_parse_number(optarg, 10, &limit);

	if (end && !*end && limit) {
		*most_rows = limit;
		return true;
	}
	complain("%s: --limit '%s' is not a number of rows; give 1 or more", command, optarg);
	return false;
}

bool has_paths(const char *command, int count)
{
	if (optind == count)
		complain(
			"%s: no report is named; give a pmshim.*.json file, or a directory of them",
			command);
	return optind < count;
}

bool has_output(const char *command, const char *output)
{
	if (!output || !*output)
		complain("%s: no output is named; give -o FILE, or -o - for standard output",
			 command);
	return output && *output;
}
