#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "cmd/commands.h"
#include "tool.h"

static const struct command {
	const char *name, *summary;
	int (*run)(int count, char **arguments);
} commands[] = {
	{"run", "profile a command and print what its functions cost", run_command},
	{"report", "print saved reports as a table, CSV, Markdown or JSON", report_command},
	{"diff", "compare two runs, and fail if a cost rose", diff_command},
	{"merge", "sum the reports of many processes or machines into one", merge_command},
	{"export", "write reports as HTML, or for pprof and other tools", export_command},
	{"list", "show bundles, events and presets, or what would be hooked", list_command},
	{"doctor", "check what this machine can measure, and how to mend it", doctor_command},
	{"top", "watch what the functions of a running process cost", top_command},
	{"ctl", "start, stop, reset or snapshot a running process", ctl_command},
	{"recover", "get the report of a process that was killed outright", recover_command},
};

static void print_help(FILE *out)
{
	fputs("usage: pmshim COMMAND [ARGUMENT...]\n\n", out);
	for (size_t i = 0; i < PMS_COUNT(commands); i++)
		fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].summary);
	fputs("\nExample: pmshim run -s 'parse_*' -- ./server\n"
	      "'pmshim COMMAND --help' lists a command's flags.\n",
	      out);
}

void complain_of_flag(int result, char **arguments)
{
	const char *typed = arguments[optind - 1];
	char letter[] = {'-', (char)optopt, '\0'};

	complain("%s: '%s' %s; see 'pmshim %s --help'", arguments[0],
		 optopt && strncmp(typed, "--", 2) != 0 ? letter : typed,
		 result == ':' ? "needs a value" : "is not one of its flags", arguments[0]);
}

int main(int count, char **arguments)
{
	const char *name = count > 1 ? arguments[1] : NULL;

	/* For the width of characters alone. Reports are UTF-8 whatever the user's locale is. */
	setlocale(LC_CTYPE, "C.UTF-8");
	if (!name) {
		print_help(stderr);
		return STATUS_BAD_INPUT;
	}
	if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
		print_help(stdout);
		return 0;
	}
	if (strcmp(name, "--version") == 0) {
		puts("pmshim " PACKAGE_VERSION);
		return 0;
	}
	for (size_t i = 0; i < PMS_COUNT(commands); i++)
		if (strcmp(name, commands[i].name) == 0)
			return commands[i].run(count - 1, arguments + 1);
	complain("'%s': there is no such command; see 'pmshim --help'", name);
	return STATUS_BAD_INPUT;
}
