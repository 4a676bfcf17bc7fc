#include "cmd/flags.h"

#include <getopt.h>
#include <stdlib.h>
#include <strings.h>

#include "cmd/commands.h"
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

static bool flag_limit(const char *command, size_t *row_limit)
{
	uint64_t limit;
	const char *end = pms_parse_number(optarg, 10, &limit);

	if (end && !*end && limit) {
		*row_limit = limit;
		return true;
	}
	complain("%s: --limit '%s' is not a number of rows; give 1 or more", command, optarg);
	return false;
}

bool flag_of_view(struct view *view, int flag, char **arguments)
{
	if (flag == ':' || flag == '?') {
		complain_of_flag(flag, arguments);
		return false;
	}
	view->query.sort = flag == 's' ? optarg : view->query.sort;
	view->query.filter = flag == 'F' ? optarg : view->query.filter;
	view->query.raw |= flag == 'r';
	return flag != 'n' || flag_limit(arguments[0], &view->row_limit);
}

bool flag_count(const char *command, size_t *count)
{
	const char *end = pms_parse_number(optarg, 10, count);

	if (end && !*end && *count)
		return true;
	complain("%s: --count '%s' is not a number above 0; write --count 10", command, optarg);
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

bool flag_time(const char *command, const char *flag, bool may_be_zero, uint64_t *nanoseconds)
{
	static const struct {
		const char *name;
		double size;
	} units[] = {{"", 1e9}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}};
	char *unit;
	double amount = strtod(optarg, &unit);

	for (size_t i = 0; i < PMS_COUNT(units) && unit != optarg && amount >= 0 && amount <= 1e6;
	     i++) {
		*nanoseconds = to_count(amount * units[i].size);
		if (strcasecmp(unit, units[i].name) == 0 && (*nanoseconds || may_be_zero))
			return true;
	}
	complain("%s: %s '%s' is not a length of time; write seconds, or 500ms, 2m or 1h", command,
		 flag, optarg);
	return false;
}
