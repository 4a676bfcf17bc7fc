#include "export/export.h"

#include <math.h>

#include "tool.h"

static bool measured_anything(const struct export_context *context, int event)
{
	TABLE_EACH(context->all->callees, line)
		if (!isnan(line_self(&context->rollup, line, event)))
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
		if (measured_anything(context, event))
			context->events[context->event_count++] = event;
	context->events[context->event_count++] = EVENT_CALLS;
	context->chosen = context->all->all_samples ? context->rollup.samples : context->events[0];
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
	struct cost cost;

	if (event == EVENT_CALLS)
		return branch->figures.calls;
	/* Stay in integers if nothing is scaled: a double would round a count above 2^53. */
	cost = branch_self(&context->rollup, branch, event);
	return cost.is_estimate || cost.is_open ? to_count(cost.value)
						: figures_sums(&branch->figures, event).self;
}

uint64_t export_inclusive(const struct branch *branch, int event)
{
	return event == EVENT_CALLS ? branch->all_calls : to_count(branch->inclusive[event].value);
}

bool export_is_uncalibrated(const struct export_context *context, int event)
{
	return !context->rollup.query.raw && context->profile->events[event].is_uncalibrated;
}

char *export_caveat(const struct export_context *context, int event)
{
	enum { ESTIMATED, OPEN, BOUNDED, MISSING, KINDS };
	static const char *const phrases[] = {"is an estimate", "includes open calls",
					      "is a lower bound", "was not measured"};
	const struct rollup *rollup = &context->rollup;
	size_t counts[KINDS] = {0};
	char *text = NULL;

	if (event == EVENT_CALLS)
		return NULL;
	TABLE_EACH(context->all->callees, line) {
		bool is_missing = isnan(line_self(rollup, line, event));

		counts[ESTIMATED] += line_is_estimate(rollup, line, event);
		counts[OPEN] += event == rollup->time && rare_of(&line->figures)->open_time.total;
		counts[BOUNDED] +=
			event == rollup->time && line->timing.is_lower_bound && !is_missing;
		counts[MISSING] += is_missing;
	}
	for (size_t i = 0; i < KINDS; i++)
		if (counts[i])
			append_text(&text, "%s%s it %s for %zu callee%s",
				    text ? "" : export_event_name(context, event),
				    text ? ", and" : ":", phrases[i], counts[i], plural(counts[i]));
	if (text)
		append_text(&text, "; 'pmshim report' shows which");
	if (export_is_uncalibrated(context, event))
		append_text(
			&text,
			"%s%s: the probes' own cost could not be measured, so its figures still include it; repeat the run with fewer events",
			text ? ". " : "", export_event_name(context, event));
	return text;
}
