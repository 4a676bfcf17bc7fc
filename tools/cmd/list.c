/* 'pmshim list': show bundles, events and presets, or what would be hooked. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "catalog/catalog.h"
#include "cli/flags.h"
#include "config/settings.h"
#include "inspect/hooks.h"
#include "rt/text.h"
#include "tool.h"

static bool as_markdown;

/* The words joined by commas, or NULL if there are none. Allocated. */
static char *joined(char **words)
{
	char *list = NULL;

	for (; *words; words++)
		append_text(&list, "%s%s", list ? "," : "", *words);
	return list;
}

static int list_symbols(char **words)
{
	char *items = *words ? joined(words + 1) : NULL;
	int status = STATUS_BAD_INPUT;

	if (*words)
		status = hooks_list(*words,
				    items ? items : getenv(pms_setting_name(PMS_SET_SYMBOLS)));
	else
		complain("list symbols: no program is given; write 'pmshim list symbols PROGRAM'");
	free(items);
	return status;
}

static int list_kind(const char *kind, char **words)
{
	char *list = joined(words);
	int status = STATUS_BAD_INPUT;

	if (as_markdown && (list || !pms_equal_nocase(kind, "bundles")))
		complain(
			"list: --markdown is for all the bundles; write 'pmshim list bundles --markdown'");
	else if (pms_equal_nocase(kind, "bundles"))
		status = as_markdown ? catalog_bundles_as_markdown() : catalog_bundles(list);
	else if (pms_equal_nocase(kind, "events"))
		status = catalog_events(list);
	else if (pms_equal_nocase(kind, "presets"))
		status = catalog_presets(list);
	else if (pms_equal_nocase(kind, "symbols"))
		status = list_symbols(words);
	else
		complain(
			"list: '%s': there is no such list; use bundles, events, presets or symbols",
			kind);
	free(list);
	return status;
}

static int list_main(int count, char **operands)
{
	int status;

	if (!count) {
		complain("list: it needs to know what; add bundles, events, presets or symbols");
		return STATUS_BAD_INPUT;
	}
	status = list_kind(operands[0], operands + 1);
	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	complain("standard output: %s; send the list elsewhere", strerror(errno));
	return STATUS_BAD_INPUT;
}

static const char usage[] =
	"usage: pmshim list bundles [NAME...]\n"
	"       pmshim list events [EVENT...|GLOB]\n"
	"       pmshim list presets [NAME]\n"
	"       pmshim list symbols PROGRAM [ITEM...]\n"
	"\n"
	"  bundles   which work on this machine; with names, their events and metrics\n"
	"  events    which work on this machine, and their codes\n"
	"  presets   ready-made lists of functions; with a name, its items\n"
	"  symbols   what these items of PMSHIM_SYMBOLS would hook in a program or library, and\n"
	"            how, without running it. Names of fields are printed as loads\n";

static const struct flag flags[] = {
	{.name = "markdown",
	 .is_given = &as_markdown,
	 .help = "with bundles: the built-in ones for every CPU, as in the manual"},
	{0},
};

const struct command list_command = {
	.name = "list",
	.summary = "show bundles, events and presets, or what would be hooked",
	.usage = usage,
	.example = "pmshim list symbols ./router 'dispatch/callee=arg1->node->function'",
	.flags = flags,
	.run = list_main,
};
