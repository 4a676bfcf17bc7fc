#include "export/export.h"

#include "tool.h"

static bool measured_anything(const struct section *all, int event)
{
	TABLE_EACH(all->callees, line)
		if (figures_sums(&line->figures, event).measured)
			return true;
	return false;
}

void export_begin(struct export_context *context, const struct profile *profile, struct query query)
{
	static const struct section nothing;

	*context =
		(struct export_context){.profile = profile, .rollup = rollup_make(profile, query)};
	context->all = context->rollup.sections ? context->rollup.sections : &nothing;
	context->tree = tree_make(&context->rollup, context->all);
	for (int event = 0; event < (int)profile->event_count; event++)
		if (measured_anything(context->all, event))
			context->events[context->event_count++] = event;
	context->events[context->event_count++] = EVENT_CALLS;
	context->chosen = context->events[0];
}

void export_end(struct export_context *context)
{
	sources_free(&context->sources);
	tree_free(&context->tree);
	rollup_free(&context->rollup);
}

const char *export_event_name(const struct export_context *context, int event)
{
	return event == EVENT_CALLS ? "calls" : context->profile->events[event].name;
}

uint64_t export_self(const struct export_context *context, const struct branch *branch, int event)
{
	if (event == EVENT_CALLS)
		return branch->figures.calls;
	/* Stay in integers if nothing is scaled: a double would round a count above 2^53. */
	if (branch->line && !line_is_estimate(&context->rollup, branch->line, event))
		return figures_sums(&branch->figures, event).self;
	return to_count(branch_self(&context->rollup, branch, event));
}

uint64_t export_inclusive(const struct branch *branch, int event)
{
	return event == EVENT_CALLS ? branch->all_calls : to_count(branch->inclusive[event].value);
}

char *export_caveat(const struct export_context *context, int event)
{
	size_t estimates = 0, gaps = 0;
	char *text = NULL;

	if (event == EVENT_CALLS)
		return NULL;
	TABLE_EACH(context->all->callees, line) {
		estimates += line_is_estimate(&context->rollup, line, event);
		gaps += !figures_sums(&line->figures, event).measured;
	}
	if (!estimates && !gaps)
		return NULL;
	append_text(&text, "%s:", export_event_name(context, event));
	if (estimates)
		append_text(&text, " it is an estimate for %zu callee%s%s", estimates,
			    plural(estimates), gaps ? ", and" : "");
	if (gaps)
		append_text(&text, " it was not measured for %zu callee%s", gaps, plural(gaps));
	append_text(&text, "; 'pmshim report' shows which");
	return text;
}
