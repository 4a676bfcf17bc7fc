#include "render/findings.h"

#include <math.h>

#include "config/glob.h"
#include "render/page.h"
#include "render/units.h"
#include "tool.h"

/* The thresholds of the findings. docs/report.md quotes them. */
#define DOMINANT_SHARE 0.4
#define NOTABLE_SHARE 0.05
#define FEWEST_MISSES 100
#define NS_PER_CACHE_MISS 250
#define NS_PER_BRANCH_MISS 100
#define TOP_DOWN_PERCENT 30
#define LAG_FACTOR 1.25
#define MOST_NAMED 3

struct finder {
	const struct profile *profile;
	struct rollup rollup;
	const struct section *all;
	void (*say)(void *context, char *text);
	void *context;
};

static double self_time(const struct finder *finder, const struct line *line)
{
	return line_self(&finder->rollup, line, finder->rollup.time);
}

static bool is_notable(const struct finder *finder, const struct line *line)
{
	return self_time(finder, line) >= NOTABLE_SHARE * finder->all->all_self &&
	       !line_is_noise(&finder->rollup, line, finder->rollup.time);
}

static void find_dominant(const struct finder *finder)
{
	const struct line *line = finder->all->lines[0];
	double self = self_time(finder, line), all = finder->all->all_self;
	char *part, *whole;

	if (finder->all->line_count < 2 || !is_notable(finder, line) ||
	    self < DOMINANT_SHARE * all || self < 1.5 * self_time(finder, finder->all->lines[1]))
		return;
	part = format_time(self);
	whole = format_time(all);
	finder->say(finder->context,
		    format_text("%s dominates: %s%.0f%% of the time in hooked calls, %s of %s.",
				line->label, finder->all->has_estimates ? "about " : "",
				100 * self / all, part, whole));
	free(part);
	free(whole);
}

static double mean_of(const struct finder *finder, const struct line *line, int event)
{
	return mean_self(finder->profile, &line->figures, event, line->has_items);
}

static double mean_named(const struct finder *finder, const struct line *line, const char *name)
{
	return mean_of(finder, line, profile_find_event(finder->profile, name));
}

/* The evidence that one of these events is frequent enough to take much of the time; or NULL. */
static char *frequent_misses(const struct finder *finder, const struct line *line,
			     const char *const *names, double most_ns)
{
	for (; *names; names++) {
		int event = profile_find_event(finder->profile, *names);
		double apart =
			mean_of(finder, line, finder->rollup.time) / mean_of(finder, line, event);

		if (figures_sums(&line->figures, event).self >= FEWEST_MISSES && apart <= most_ns &&
		    !line_is_noise(&finder->rollup, line, event))
			return format_text("%s once in %.0f ns",
					   finder->profile->events[event].name, apart);
	}
	return NULL;
}

/* The same for a top-down metric with this word in its name. */
static char *lost_slots(const struct finder *finder, const struct line *line, const char *word)
{
	struct evaluator evaluator;

	TABLE_EACH(finder->profile->metrics, metric) {
		double percent;

		if (!metric_is_top_down(metric) || !strcasestr(metric->name, word))
			continue;
		evaluator_init(&evaluator, finder->profile, metric);
		percent = evaluator_run_on_row(&evaluator, finder->profile, &line->figures,
					       line->has_items);
		if (percent >= TOP_DOWN_PERCENT)
			return format_text("%s is %.0f%%", metric->name, percent);
	}
	return NULL;
}

static void find_memory_bound(const struct finder *finder, const struct line *line)
{
	static const char *const names[] = {"l3-miss", "LLC-load-misses", "cache-misses", NULL};
	double ipc = mean_named(finder, line, "instructions") / mean_named(finder, line, "cycles");
	char *evidence = lost_slots(finder, line, "memory");

	if (!evidence && !(ipc >= 1))
		evidence = frequent_misses(finder, line, names, NS_PER_CACHE_MISS);
	if (!evidence)
		return;
	if (isfinite(ipc))
		append_text(&evidence, ", at %.2f instructions a cycle", ipc);
	finder->say(finder->context,
		    format_text("%s looks memory-bound: %s.", line->label, evidence));
	free(evidence);
}

static void find_mispredicted(const struct finder *finder, const struct line *line)
{
	static const char *const names[] = {"branch-misses", "br-mispredicted", NULL};
	double rate =
		mean_named(finder, line, "branch-misses") / mean_named(finder, line, "branches");
	char *evidence = lost_slots(finder, line, "speculation");

	if (!evidence)
		evidence = frequent_misses(finder, line, names, NS_PER_BRANCH_MISS);
	if (!evidence)
		return;
	if (isfinite(rate))
		append_text(&evidence, ", %.1f%% of its branches", 100 * rate);
	finder->say(finder->context,
		    format_text("%s looks mispredicted: %s.", line->label, evidence));
	free(evidence);
}

struct lag {
	const struct line *line;
	const void *who;
	double most, others; /* the slowest one's time, and the mean of the rest */
	uint64_t count;
};

/* Keeps the callee in `worst` if it shows the greatest lag so far. MPI calls and barriers are
 * skipped: the rank that waits longest in them is ahead, not behind. */
static void consider(const struct finder *finder, struct lag *worst, const struct line *line,
		     const struct spread *spread, const void *who)
{
	static const char *const waits[] = {"MPI_*", "PMPI_*", "mpi_*", "*[Bb]arrier*", NULL};
	struct lag lag = {line, who, (double)spread->most, 0, spread->count};

	if (spread->count < 2 || !is_notable(finder, line) || pms_glob_match_any(waits, line->name))
		return;
	/* One slow call, scaled up, would look like a lag. */
	if (line_is_estimate(&finder->rollup, line, finder->rollup.time))
		return;
	lag.others = ((double)spread->sum - lag.most) / (double)(spread->count - 1);
	if (lag.most >= LAG_FACTOR * lag.others &&
	    lag.most - lag.others > worst->most - worst->others)
		*worst = lag;
}

/* Frees `who`. */
static void say_lag(const struct finder *finder, const struct lag *lag, char *who)
{
	char *most = format_time(lag->most), *others = format_time(lag->others);

	finder->say(finder->context,
		    format_text("%s lags: %s in %s, against %s%s in the other%s.", who, most,
				lag->line->label, lag->count > 2 ? "a mean of " : "", others,
				plural(lag->count - 1)));
	free(most);
	free(others);
	free(who);
}

static void find_lagging_process(const struct finder *finder)
{
	struct lag worst = {0};

	TABLE_EACH(finder->all->callees, line)
		consider(finder, &worst, line, &line->callee->spread, line->callee->spread.slowest);
	if (worst.line)
		say_lag(finder, &worst, process_label(finder->profile, worst.who));
}

static void consider_threads(const struct finder *finder, const struct rollup *threads,
			     struct lag *worst, const struct line *line)
{
	const struct thread *slowest = NULL;
	struct spread spread = {0};

	TABLE_EACH(threads->sections, section) {
		const struct line *own = section_line(section, line->callee);
		double time = own && section->tid ? line_self(threads, own, threads->time) : NAN;
		uint64_t self = to_count(time);

		if (isnan(time))
			continue;
		if (!slowest || self > spread.most)
			slowest = section->threads[0];
		spread_add(&spread, &(struct spread){1, self, self, self, NULL});
	}
	consider(finder, worst, line, &spread, slowest);
}

static void find_lagging_thread(const struct finder *finder)
{
	struct rollup threads = rollup_make(
		finder->profile, (struct query){.by = BY_THREAD, .raw = finder->rollup.query.raw});
	struct lag worst = {0};

	TABLE_EACH(finder->all->callees, line)
		if (is_notable(finder, line))
			consider_threads(finder, &threads, &worst, line);
	if (worst.line)
		say_lag(finder, &worst, thread_label(finder->profile, worst.who));
	rollup_free(&threads);
}

static void find_too_short(const struct finder *finder)
{
	char *text = NULL;
	size_t count = 0;

	for (size_t i = 0; i < finder->all->line_count; i++)
		if (line_is_noise(&finder->rollup, finder->all->lines[i], finder->rollup.time) &&
		    count++ < MOST_NAMED)
			append_text(&text, "%s%s", text ? ", " : "", finder->all->lines[i]->label);
	if (count > MOST_NAMED)
		append_text(&text, " and %zu more", count - MOST_NAMED);
	if (!count)
		return;
	append_text(&text, " %s too short to time: the probes' noise is as great; hook %s instead.",
		    count == 1 ? "is" : "are", count == 1 ? "its caller" : "their callers");
	finder->say(finder->context, text);
}

void find_findings(const struct profile *profile, bool raw, void (*say)(void *context, char *text),
		   void *context)
{
	struct finder finder = {profile, rollup_make(profile, (struct query){.raw = raw}), NULL,
				say, context};

	finder.all = finder.rollup.sections;
	if (finder.all && finder.all->all_self > 0) {
		find_dominant(&finder);
		for (size_t i = 0; i < finder.all->line_count; i++) {
			if (!is_notable(&finder, finder.all->lines[i]))
				continue;
			find_memory_bound(&finder, finder.all->lines[i]);
			find_mispredicted(&finder, finder.all->lines[i]);
		}
		if (profile->processes->hh.next)
			find_lagging_process(&finder);
		else if (finder.all->thread_count > 1)
			find_lagging_thread(&finder);
	}
	if (finder.all)
		find_too_short(&finder);
	rollup_free(&finder.rollup);
}
