#include "model/unlike.h"

#include "tool.h"

static const struct setting {
	const char *name;
	size_t offset;
	const char *effect;
} settings[] = {
	{"PMSHIM_SYMBOLS", offsetof(struct process, symbols),
	 "a function's self time and items may not mean the same in each"},
	{"PMSHIM_SAMPLE", offsetof(struct process, sample),
	 "estimates favour the run that timed more of its calls"},
	{"the CPU", offsetof(struct process, cpu), "the costs are a mean over unlike machines"},
};

static void warn_of_setting(const struct profile *profile, const struct setting *setting)
{
	const char *first = process_text(profile->processes, setting->offset);

	TABLE_EACH(profile->processes, process) {
		if (process_text(process, setting->offset) == first)
			continue;
		complain(
			"%s differs among the reports, '%.80s' against '%.80s', so %s; report them apart, or compare them with 'pmshim diff'",
			setting->name, first, process_text(process, setting->offset),
			setting->effect);
		return;
	}
}

static bool warn_of_items(const struct profile *profile)
{
	TABLE_EACH(profile->callees, callee) {
		const struct callee *other = profile_callee_with_items(profile, callee);

		if (callee->calls && other && other->calls) {
			complain(
				"%s: only some of the reports have its items=, so the two kinds of run are not summed; repeat the runs alike",
				callee->name);
			return true;
		}
	}
	return false;
}

void warn_of_unlike_runs(const struct profile *profile)
{
	const struct function *rebuilt = NULL;
	bool sums_any = false, items_differ;

	if (!profile->processes || !profile->processes->hh.next)
		return;
	items_differ = warn_of_items(profile);
	TABLE_EACH(profile->callees, callee) {
		if (callee_spread(callee)->count < 2)
			continue;
		sums_any = true;
		if (callee->function->is_rebuilt)
			rebuilt = callee->function;
	}
	/* Different items imply a different PMSHIM_SYMBOLS, which needs no line of its own. */
	for (size_t i = items_differ; sums_any && i < PMS_COUNT(settings); i++)
		warn_of_setting(profile, &settings[i]);
	if (rebuilt)
		complain(
			"%s: the reports are of different builds of it, which are summed; compare them with 'pmshim diff'",
			rebuilt->module);
}
