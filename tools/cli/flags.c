#include "cli/flags.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

#include "rt/text.h"
#include "tool.h"

const char *const format_names[] = {[FORMAT_TABLE] = "table",
				    [FORMAT_CSV] = "csv",
				    [FORMAT_MARKDOWN] = "markdown",
				    [FORMAT_JSON] = "json",
				    NULL};

struct choice flag_choice(const struct flag *flag, size_t index)
{
	if (flag->choice_at)
		return flag->choice_at(index);
	return (struct choice){.name = flag->words ? flag->words[index] : NULL};
}

char *flag_list_choices(const struct flag *flag)
{
	char *list = NULL;

	for (size_t i = 0; flag_choice(flag, i).name; i++) {
		const char *separator = flag_choice(flag, i + 1).name ? ", " : " or ";

		append_text(&list, "%s%s", i ? separator : "", flag_choice(flag, i).name);
	}
	return list;
}

static bool parse_choice(const char *command, const struct flag *flag, const char *value)
{
	char *known;

	for (int i = 0; flag_choice(flag, i).name; i++) {
		if (strcasecmp(value, flag_choice(flag, i).name) == 0) {
			*flag->choice = i;
			return true;
		}
	}
	known = flag_list_choices(flag);
	complain("%s: --%s '%s' is not known; use %s", command, flag->name, value, known);
	free(known);
	return false;
}

static bool parse_count(const char *command, const struct flag *flag, const char *value)
{
	const char *end = pms_parse_number(value, 10, flag->count);

	if (end && !*end && *flag->count)
		return true;
	if (flag->counts)
		complain("%s: --%s '%s' is not a number of %s; give 1 or more", command, flag->name,
			 value, flag->counts);
	else
		complain("%s: --%s '%s' is not a number above 0; write --%s 10", command,
			 flag->name, value, flag->name);
	return false;
}

/* A million hours. */
#define LONGEST_TIME_NS 3.6e18

static bool parse_time(const char *command, const struct flag *flag, const char *value)
{
	static const struct {
		const char *name;
		double size;
	} units[] = {{"", 1e9},	 {"ns", 1},   {"us", 1e3},  {"ms", 1e6},
		     {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}};
	char *unit;
	double amount = strtod(value, &unit);

	for (size_t i = 0; i < PMS_COUNT(units) && unit != value && amount >= 0; i++) {
		if (amount * units[i].size > LONGEST_TIME_NS)
			continue;
		*flag->time_ns = to_count(amount * units[i].size);
		if (strcasecmp(unit, units[i].name) == 0 && (*flag->time_ns || flag->may_be_zero))
			return true;
	}
	complain("%s: --%s '%s' is not a length of time; write seconds, or 500ms, 2m or 1h",
		 command, flag->name, value);
	return false;
}

bool flag_set_variable(MAYBE_UNUSED const char *command, const struct flag *flag, const char *value)
{
	setenv(pms_setting_name(flag->setting), flag->implies ? flag->implies : value, 1);
	return true;
}

bool flag_add_to_variable(const char *command, const struct flag *flag, const char *value)
{
	static bool given[PMS_SETTINGS];
	const char *old = getenv(pms_setting_name(flag->setting));
	char *joined = given[flag->setting] && old ? format_text("%s,%s", old, value) : NULL;

	flag_set_variable(command, flag, joined ? joined : value);
	given[flag->setting] = true;
	free(joined);
	return true;
}

static bool store(const char *command, const struct flag *flag, const char *value)
{
	if (flag->parse)
		return flag->parse(command, flag, value);
	if (flag->choice)
		return parse_choice(command, flag, value);
	if (flag->count)
		return parse_count(command, flag, value);
	if (flag->time_ns)
		return parse_time(command, flag, value);
	if (flag->text)
		*flag->text = value;
	if (flag->is_given)
		*flag->is_given = true;
	return true;
}

/* What getopt_long() returns for flags[index]. */
static int code_of(const struct flag *flags, size_t index)
{
	return flags[index].letter ? flags[index].letter : UCHAR_MAX + 1 + (int)index;
}

/* The command's flags and --help, in the two forms that getopt_long() takes. Both are allocated. */
static struct option *make_options(const struct command *command, char **letters)
{
	const struct flag *flags = command->flags;
	struct option *options;
	size_t count = 0;

	while (flags && flags[count].name)
		count++;
	options = checked(calloc(count + 2, sizeof(*options)));
	*letters = format_text("%s:h", command->runs_program ? "+" : "");
	for (size_t i = 0; i < count; i++) {
		options[i] = (struct option){flags[i].name,
					     flags[i].value ? required_argument : no_argument, NULL,
					     code_of(flags, i)};
		if (flags[i].letter)
			append_text(letters, "%c%s", flags[i].letter, flags[i].value ? ":" : "");
	}
	options[count] = (struct option){"help", no_argument, NULL, 'h'};
	return options;
}

static enum flags_result reject_arguments(const struct command *command, char **arguments)
{
	complain("%s: '%s': it takes no arguments; run 'pmshim %s'", command->name, arguments[1],
		 command->name);
	return FLAGS_BAD;
}

/* `code` is ':' for a missing value, and '?' for an unknown flag. */
static enum flags_result reject_flag(const struct command *command, int code, char **arguments)
{
	const char *typed = arguments[optind - 1];
	char letter[] = {'-', (char)optopt, '\0'};

	complain("%s: '%s' %s; see 'pmshim %s --help'", command->name,
		 optopt && strncmp(typed, "--", 2) != 0 ? letter : typed,
		 code == ':' ? "needs a value" : "is not one of its flags", command->name);
	return FLAGS_BAD;
}

static enum flags_result take_flag(const struct command *command, int code, char **arguments)
{
	if (code == 'h')
		return FLAGS_WANT_HELP;
	if (!command->flags)
		return reject_arguments(command, arguments);
	for (size_t i = 0; command->flags[i].name; i++)
		if (code == code_of(command->flags, i))
			return store(command->name, &command->flags[i], optarg) ? FLAGS_PARSED
										: FLAGS_BAD;
	return reject_flag(command, code, arguments);
}

enum flags_result flags_parse(const struct command *command, int count, char **arguments,
			      int *first)
{
	enum flags_result result = FLAGS_PARSED;
	char *letters;
	struct option *options = make_options(command, &letters);
	int code;

	while (result == FLAGS_PARSED &&
	       (code = getopt_long(count, arguments, letters, options, NULL)) != -1)
		result = take_flag(command, code, arguments);
	free(options);
	free(letters);
	*first = optind;
	if (result == FLAGS_PARSED && !command->flags && optind < count)
		return reject_arguments(command, arguments);
	return result;
}

bool has_paths(const char *command, int count)
{
	if (!count)
		complain(
			"%s: no report is named; give a pmshim.*.json file, or a directory of them",
			command);
	return count;
}

bool has_output(const char *command, const char *output)
{
	if (!output || !*output)
		complain("%s: no output is named; give -o FILE, or -o - for standard output",
			 command);
	return output && *output;
}
