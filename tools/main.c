/* The table of commands, and the dispatch to one of them. */
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/describe.h"
#include "cli/flags.h"
#include "elf/file.h"
#include "machine/known_function.h"
#include "tool.h"

extern const struct command explore_command, run_command, attach_command, report_command,
	diff_command, merge_command, export_command, list_command, doctor_command, top_command,
	ctl_command, recover_command;

/* In the order of --help. */
static const struct command *const commands[] = {
	&explore_command, &run_command,	  &attach_command, &report_command,
	&diff_command,	  &merge_command, &export_command, &list_command,
	&doctor_command,  &top_command,	  &ctl_command,	   &recover_command,
};

static void print_help(FILE *out)
{
	fputs("usage: pmshim COMMAND [ARGUMENT...]\n\n", out);
	for (size_t i = 0; i < PMS_COUNT(commands); i++) /* NOLINT(bugprone-sizeof-expression) */
		fprintf(out, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nExample: pmshim explore -- ./server\n"
	      "         pmshim run -s 'parse_*' -- ./server\n"
	      "'pmshim COMMAND --help' lists a command's flags.\n",
	      out);
}

/* NULL after printing an error. */
static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < PMS_COUNT(commands); i++) /* NOLINT(bugprone-sizeof-expression) */
		if (strcmp(name, commands[i]->name) == 0)
			return commands[i];
	complain("'%s': there is no such command; see 'pmshim --help'", name);
	return NULL;
}

static int dispatch(int count, char **arguments)
{
	const struct command *command = find_command(arguments[0]);
	int first;

	if (!command)
		return STATUS_BAD_INPUT;
	switch (flags_parse(command, count, arguments, &first)) {
	case FLAGS_PARSED:
		return command->run(count - first, arguments + first);
	case FLAGS_WANT_HELP:
		describe_for_help(command);
		return 0;
	default:
		return command->runs_program || command->fails_as_run ? STATUS_RUN_FAILED
								      : STATUS_BAD_INPUT;
	}
}

static int describe(const char *name, void (*print)(const struct command *))
{
	const struct command *command = find_command(name);

	if (!command)
		return STATUS_BAD_INPUT;
	print(command);
	return 0;
}

int main(int count, char **arguments)
{
	const char *name = count > 1 ? arguments[1] : NULL;

	/* Only wcwidth() needs a locale. Reports are UTF-8 whatever the user's locale is. */
	setlocale(LC_CTYPE, "C.UTF-8");
	pms_elf_find_cache(environ);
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
	/* These are for doctor, tools/completion/pmshim.bash and tools/man/update, not for users.
	 */
	if (strcmp(name, KNOWN_FUNCTION_FLAG) == 0)
		return known_function_main();
	if (strcmp(name, "--flags-for-completion") == 0 && count == 3)
		return describe(arguments[2], describe_for_completion);
	if (strcmp(name, "--flags-for-manual") == 0 && count == 3)
		return describe(arguments[2], describe_for_manual);
	return dispatch(count - 1, arguments + 1);
}
