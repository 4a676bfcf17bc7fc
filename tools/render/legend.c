/* The notes under the tables: what the marks mean, how events were read, and what was lost. */
#include "counters/valgrind.h"
#include "render/page.h"
#include "render/samples.h"
#include "tool.h"

static void say(const struct page *page, bool needed, const char *text)
{
	if (needed)
		print_wrapped(page->view, format_text("%s", text));
}

static bool has_skipped_callees(const struct page *page)
{
	TABLE_EACH(page->rollup.sections, section)
		if (section->has_skipped)
			return true;
	return false;
}

static void print_marks(const struct page *page)
{
	say(page, page->has_gaps, "A dash means not measured.");
	say(page, page->has_estimates,
	    "~ marks an estimate, scaled up from the part that was measured.");
	say(page, page->has_noise && page->rollup.samples >= 0, NOISE_LEGEND);
	if (page->rollup.samples >= 0)
		return;
	say(page, page->has_errors,
	    "Calls were sampled; their counts are exact. ± is the standard error of self. A rare slow call can escape the sample; set PMSHIM_SAMPLE=1 to time them all.");
	say(page, has_skipped_callees(page),
	    "The estimated time of callees that were only counted is taken out of their callers' self.");
	say(page, page->rollup.has_estimates && !page->has_errors && !has_skipped_callees(page),
	    "Calls were sampled; their counts are exact. The cost of a call that was only counted is also in its caller's self, if the caller was measured.");
	say(page, page->rollup.has_estimates && page->profile->has_paths,
	    "A call that was only counted has no path, and stands at the root.");
	say(page, page->has_lower_bounds,
	    "> marks the cost of only the calls that were timed. The rest is in their callers' self; set PMSHIM_SAMPLE=1 to time them all.");
	say(page, page->has_noise, NOISE_LEGEND);
	say(page, page->has_open_time,
	    "* marks a cost that includes calls that are still open, as far as they have got.");
	say(page, page->has_idle_time,
	    page->profile->by_valgrind
		    ? "idle total: the instructions of the calls that handled no items, with their callees. They are in no other column of their row."
		    : "idle time: that of the calls that handled no items, with their callees. It is in no other column of their row.");
	say(page, page->has_coverage,
	    "covered: the share of a row's time in which the event was counting.");
	say(page, page->has_outside, "outside: the share that was in no measured call.");
	say(page, page->has_open_share, "open: the share that is the self cost of open calls.");
}

static void print_metrics(const struct page *page)
{
	TABLE_EACH(page->profile->metrics, metric) {
		size_t length = strlen(metric->help);
		struct evaluator evaluator;

		evaluator_init(&evaluator, page->profile, metric);
		if (!evaluator.count && page->has_metrics)
			print_wrapped(
				page->view,
				format_text(
					"%s: '%s' is not a formula over the report's events; correct the bundle %s.",
					metric->name, metric->formula, metric->bundle));
		else if (length && page->has_metrics && !evaluator.lacks_event)
			print_wrapped(page->view,
				      format_text("%s: %s%s", metric->name, metric->help,
						  metric->help[length - 1] == '.' ? "" : "."));
	}
}

static bool read_alike(const struct event *a, const struct event *b)
{
	return a->source == b->source && a->reason == b->reason;
}

static char *describe_source(const struct event *event)
{
	if (!event->source)
		return format_text("not supported");
	if (strcmp(event->source, PMS_VALGRIND_SOURCE) == 0)
		return format_text("counted by Valgrind");
	if (event->is_system)
		return format_text("counted system-wide");
	if (strcmp(event->source, "read") == 0)
		return format_text("read with a system call");
	return format_text("read with %s", event->source);
}

/* One line for all the events that were read in the same way, when `first` is the first of them. */
static void print_source(const struct page *page, const struct event *first)
{
	const struct profile *profile = page->profile;
	char *line = NULL, *source;

	for (const struct event *event = profile->events;
	     event < profile->events + profile->event_count; event++) {
		if (!read_alike(event, first))
			continue;
		if (event < first)
			return;
		append_text(&line, "%s%s", line ? ", " : "", event->name);
	}
	source = describe_source(first);
	append_text(&line, ": %s%s%s.", source, *first->reason ? ": " : "", first->reason);
	print_wrapped(page->view, line);
	free(source);
}

static void print_uncalibrated(const struct page *page)
{
	const struct profile *profile = page->profile;
	char *line = NULL;

	for (size_t i = 0; i < profile->event_count; i++)
		if (profile->events[i].is_uncalibrated)
			append_text(&line, "%s%s", line ? ", " : "", profile->events[i].name);
	if (!line)
		return;
	append_text(
		&line,
		": the probes' own cost could not be measured, so these figures still include it; repeat the run with fewer events, or see 'pmshim doctor'.");
	print_wrapped(page->view, line);
}

static void print_accuracy(const struct page *page)
{
	bool is_corrected = page->profile->is_calibrated && !page->view->query.raw;
	bool has_counters = false;

	if (page->profile->by_valgrind) {
		say(page, true,
		    "The counts are exact, are of user space, and leave out pmshim's own code.");
		return;
	}
	for (int i = 0; i < (int)page->profile->event_count; i++)
		has_counters |= i != page->rollup.time && i != page->rollup.samples &&
				event_is_in_rows(&page->profile->events[i]);
	say(page, !is_corrected, "Costs include the probes' own.");
	say(page, is_corrected,
	    "The probes' own cost is taken out; that is exact only for instructions and branches.");
	if (!page->view->query.raw)
		print_uncalibrated(page);
	say(page, true,
	    has_counters
		    ? "Time includes the kernel and sleep, while counters count user space unless an event has :k."
		    : "Time includes the kernel and sleep.");
}

static void print_hook_tally(const struct page *page)
{
	size_t refused = 0, partial = 0, counted = 0, all = HASH_COUNT(page->profile->hooks);

	TABLE_EACH(page->profile->hooks, hook) {
		refused += strcmp(hook->method, "refused") == 0;
		partial += strcmp(hook->method, "got") == 0;
		counted += strcmp(hook->method, "entry-only") == 0;
	}
	if (refused || partial || counted)
		print_wrapped(
			page->view,
			format_text(
				"Of %zu function%s, %zu refused, %zu only counted, %zu seen only when imported; 'pmshim report --hooks' says why.",
				all, plural(all), refused, counted, partial));
}

void print_notes(const struct view *view, const struct profile *profile)
{
	if (!view->with_notes)
		return;
	TABLE_EACH(profile->notes, note)
		print_wrapped(view, format_text("%s.", note->text));
	TABLE_EACH(profile->patterns, pattern)
		if (!pattern->matched)
			print_wrapped(view,
				      format_text("'%s': %s.", pattern->text, pattern->advice));
}

static bool lacks_instructions(const struct profile *profile)
{
	for (size_t i = 0; i < profile->event_count; i++)
		if (strcmp(profile->events[i].name, "instructions") == 0)
			return !profile->events[i].source &&
			       strcmp(profile->longest->arch, "x86_64") == 0;
	return false;
}

void print_legend(const struct page *page)
{
	const struct profile *profile = page->profile;

	say(page, !profile->callees && page->rollup.samples < 0, "No hooked function was called.");
	print_sample_legend(page);
	print_marks(page);
	print_metrics(page);
	if ((profile->callees || profile->units) &&
	    profile->event_count > (page->rollup.samples >= 0)) {
		for (size_t i = 0; i < profile->event_count; i++)
			if ((int)i != page->rollup.samples)
				print_source(page, &profile->events[i]);
		print_accuracy(page);
		say(page, lacks_instructions(profile),
		    "'pmshim run --valgrind' counts instructions without a PMU.");
	}
	if (page->rollup.samples < 0)
		print_hook_tally(page);
	print_notes(page->view, profile);
}
