/* The lines under the main table that say why calls were counted but not timed. */
#include "render/page.h"
#include "render/units.h"
#include "tool.h"

#define MOST_NAMED 3

static const struct {
	const char *reason, *explanation;
} reasons[] = {
	{"stack_switch",
	 "the thread switched stacks during the call; hook the functions that run between switches"},
	{"unseen_jump",
	 "the call was left by a jump that the library did not see, so its time is in 'outside'; hook the callees that return"},
	{"depth",
	 "the call was nested too deeply in other hooked calls; add /count to the function that recurses"},
	{"call_sites", "the table of call sites was full; hook fewer functions"},
	{"in_handler",
	 "the call began in a signal handler that had interrupted a probe; hook fewer of the functions that the signal interrupts"},
	{"events_changed",
	 "measuring was stopped or given other events during the call; leave more time between 'pmshim ctl' commands"},
	{"no_result",
	 "the call never returned, or items= met a wild pointer at its return; take the items from an argument, or leave items= out"},
};

/* The rows that have one reason. */
struct cause {
	UT_hash_handle hh;
	const char *reason;

	char *rows;
	size_t row_count;
	uint64_t unnamed_calls;
};

static void add_row(struct cause *cause, const struct line *line, uint64_t calls)
{
	char *count;

	if (cause->row_count++ >= MOST_NAMED) {
		add_count(&cause->unnamed_calls, calls);
		return;
	}
	count = format_count(calls);
	append_text(&cause->rows, "%s%s call%s of %s", cause->rows ? ", " : "", count,
		    plural(calls), line->label);
	free(count);
}

static char *describe(struct cause *cause)
{
	if (cause->unnamed_calls) {
		char *count = format_count(cause->unnamed_calls);

		append_text(&cause->rows, " and %s in %zu more row%s", count,
			    cause->row_count - MOST_NAMED, plural(cause->row_count - MOST_NAMED));
		free(count);
	}
	for (size_t i = 0; i < PMS_COUNT(reasons); i++)
		if (strcmp(reasons[i].reason, cause->reason) == 0)
			return format_text("Untimed, %s: %s.", cause->rows, reasons[i].explanation);
	return format_text(
		"Untimed, %s: the report gives the reason '%s'; a newer pmshim explains it.",
		cause->rows, cause->reason);
}

void print_untimed(const struct page *page, const struct section *section)
{
	struct cause *causes = NULL;

	for (size_t i = 0; i < page_rows(page, section); i++) {
		TABLE_EACH(rare_of(&section->lines[i]->figures)->untimed, untimed) {
			struct cause model = {.reason = untimed->reason};

			add_row(TABLE_GET(causes, model, reason), section->lines[i],
				untimed->calls);
		}
	}
	if (causes)
		print_gap(page->view);
	TABLE_EACH(causes, cause)
		print_wrapped(page->view, describe(cause));
	FREE_TABLE(causes, free(element->rows));
}
