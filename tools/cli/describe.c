#include "cli/describe.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/flags.h"
#include "tool.h"

#define HELP_INDENT 2
#define HELP_GAP 3

/* The first documented flag at or after `flag`, or NULL. */
static const struct flag *documented(const struct flag *flag)
{
	while (flag && flag->name && flag->is_hidden)
		flag++;
	return flag && flag->name ? flag : NULL;
}

/* "-o, --output OUT". Allocated. */
static char *help_label(const struct command *command, const struct flag *flag)
{
	char *label = flag->letter ? format_text("-%c, ", flag->letter)
				   : format_text("%s", command->aligns_long_flags ? "    " : "");

	append_text(&label, "--%s", flag->name);
	if (flag->value)
		append_text(&label, " %s", flag->value);
	return label;
}

static int help_column(const struct command *command)
{
	int longest = 0;

	if (command->help_column)
		return command->help_column;
	for (const struct flag *flag = command->flags; (flag = documented(flag)); flag++) {
		char *label = help_label(command, flag);

		longest = PMS_MAX(longest, (int)strlen(label));
		free(label);
	}
	return HELP_INDENT + longest + HELP_GAP;
}

/* The flag's own text, or else a line for each of its choices. Allocated. */
static char *help_text(const struct flag *flag)
{
	char *text = format_text("%s", flag->help ? flag->help : "");
	int longest = 0;

	for (size_t i = 0; flag_choice(flag, i).summary; i++)
		longest = PMS_MAX(longest, (int)strlen(flag_choice(flag, i).name));
	for (size_t i = 0; flag_choice(flag, i).summary; i++)
		append_text(&text, "%s%-*s%s", *text ? "\n" : "", longest + HELP_GAP,
			    flag_choice(flag, i).name, flag_choice(flag, i).summary);
	return text;
}

static void print_help_entry(const struct command *command, const struct flag *flag, int column)
{
	char *label = help_label(command, flag), *text = help_text(flag);

	printf("%*s%-*s", HELP_INDENT, "", column - HELP_INDENT, label);
	for (const char *c = text; *c; c++)
		printf("%c%*s", *c, *c == '\n' ? column : 0, "");
	putchar('\n');
	free(text);
	free(label);
}

void describe_for_help(const struct command *command)
{
	int column = help_column(command);

	printf("%s\n", command->usage);
	for (const struct flag *flag = command->flags; (flag = documented(flag)); flag++)
		print_help_entry(command, flag, column);
	printf("%sExample: %s\n", documented(command->flags) ? "\n" : "", command->example);
}

static void print_roff(const char *text)
{
	for (; *text; text++) {
		if (*text == '-')
			fputs("\\-", stdout);
		else if (*text == '\\')
			fputs("\\e", stdout);
		else
			putchar(*text);
	}
}

static void print_manual_entry(const struct flag *flag)
{
	printf(".TP\n.B%s \"", flag->value ? "I" : "");
	if (flag->letter)
		printf("\\-%c, ", flag->letter);
	print_roff("--");
	print_roff(flag->name);
	printf("%s%s\n", flag->value ? " \" " : "\"", flag->value ? flag->value : "");
	if (flag->manual) {
		print_roff(flag->manual);
		putchar('\n');
	} else if (flag->help) {
		/* A choice is typed in lower case, so it cannot start a sentence with a capital. */
		putchar(flag_choice(flag, 0).name ? *flag->help : toupper(*flag->help));
		print_roff(flag->help + 1);
		puts(".");
	}
	for (size_t i = 0; flag_choice(flag, i).summary; i++) {
		printf("%s.BR ", i ? ".br\n" : "");
		print_roff(flag_choice(flag, i).name);
		puts(" :");
		print_roff(flag_choice(flag, i).summary);
		puts(".");
	}
}

void describe_for_manual(const struct command *command)
{
	for (const struct flag *flag = command->flags; (flag = documented(flag)); flag++)
		print_manual_entry(flag);
}

static void print_completion(const struct flag *flag)
{
	if (!flag->value) {
		puts(" none");
	} else if (flag->completes) {
		printf(" %s%s\n", strcmp(flag->completes, "files") == 0 ? "" : "list ",
		       flag->completes);
	} else {
		fputs(" words", stdout);
		for (size_t i = 0; flag_choice(flag, i).name; i++)
			printf(" %s", flag_choice(flag, i).name);
		putchar('\n');
	}
}

void describe_for_completion(const struct command *command)
{
	for (const struct flag *flag = command->flags; (flag = documented(flag)); flag++) {
		if (flag->letter) {
			printf("-%c", flag->letter);
			print_completion(flag);
		}
		printf("--%s", flag->name);
		print_completion(flag);
	}
}
