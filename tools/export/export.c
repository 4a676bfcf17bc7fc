#include "export/export.h"

#include "tool.h"

static bool measured_anything(const struct section *all, int event)
{
	TABLE_EACH(all->callees, line)
		if (figures_sums(&line->figures, event).measured)
			return true;
	return false;
}

void export_begin(struct job *job, const struct profile *profile, struct query query)
{
	static const struct section nothing;

	*job = (struct job){.profile = profile, .sheet = sheet_make(profile, query)};
	job->all = job->sheet.sections ? job->sheet.sections : &nothing;
	job->tree = tree_make(&job->sheet, job->all);
	for (int event = 0; event < (int)profile->event_count; event++)
		if (measured_anything(job->all, event))
			job->events[job->event_count++] = event;
	job->events[job->event_count++] = EVENT_CALLS;
	job->chosen = job->events[0];
}

void export_end(struct job *job)
{
	sources_free(&job->sources);
	tree_free(&job->tree);
	sheet_free(&job->sheet);
}

const char *export_event_name(const struct job *job, int event)
{
	return event == EVENT_CALLS ? "calls" : job->profile->events[event].name;
}

uint64_t export_self(const struct job *job, const struct branch *branch, int event)
{
	if (event == EVENT_CALLS)
		return branch->figures.calls;
	/* A double would round a great count. */
	if (branch->line && !line_is_estimate(&job->sheet, branch->line, event))
		return figures_sums(&branch->figures, event).self;
	return to_count(branch_self(&job->sheet, branch, event));
}

uint64_t export_inclusive(const struct branch *branch, int event)
{
	return event == EVENT_CALLS ? branch->all_calls : to_count(branch->inclusive[event].value);
}

char *export_caveat(const struct job *job, int event)
{
	size_t estimates = 0, gaps = 0;
	char *text = NULL;

	if (event == EVENT_CALLS)
		return NULL;
	TABLE_EACH(job->all->callees, line) {
		estimates += line_is_estimate(&job->sheet, line, event);
		gaps += !figures_sums(&line->figures, event).measured;
	}
	if (!estimates && !gaps)
		return NULL;
	append_text(&text, "%s:", export_event_name(job, event));
	if (estimates)
		append_text(&text, " it is an estimate for %zu callee%s%s", estimates,
			    plural(estimates), gaps ? ", and" : "");
	if (gaps)
		append_text(&text, " it was not measured for %zu callee%s", gaps, plural(gaps));
	append_text(&text, "; 'pmshim report' shows which");
	return text;
}
