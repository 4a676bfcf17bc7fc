#include "render/findings.h"

#include <math.h>

#include "config/glob.h"
#include "render/doubts.h"
#include "render/page.h"
#include "render/units.h"
#include "tool.h"

/* The thresholds of the findings. docs/report.md quotes them. */
#define DOMINANT_SHARE 0.4
#define DOMINANT_LEAD 1.5
#define NOTABLE_SHARE 0.05
#define FEWEST_MISSES 100
#define NS_PER_CACHE_MISS 250
#define NS_PER_BRANCH_MISS 100
#define TOP_DOWN_PERCENT 30
#define LAG_FACTOR 1.25
#define LEAST_COVERAGE 0.05
#define STANDARD_ERRORS 2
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

static double hooked_time(const struct finder *finder)
{
	return finder->all->all_self + finder->all->all_idle;
}

static bool has_notable_share(const struct finder *finder, const struct line *line)
{
	return self_time(finder, line) >= NOTABLE_SHARE * finder->all->all_self;
}

static bool is_notable(const struct finder *finder, const struct line *line)
{
	return has_notable_share(finder, line) &&
	       !line_is_noise(&finder->rollup, line, finder->rollup.time);
}

/* Whether the line's self time is clear of that of untimed callees. */
static bool is_own_time(const struct finder *finder, const struct line *line)
{
	return !rare_of(&line->figures)->draws.in_skipped &&
	       !line_untimed_callee(&finder->rollup, finder->all, line);
}

/* How far sampling can put the line's self time off; NAN if there are too few draws to tell. */
static double margin_of(const struct line *line)
{
	return rare_of(&line->figures)->draws.is_given && line->timing.is_sampled
		       ? STANDARD_ERRORS * line->timing.error
		       : 0;
}

/* Whether the first line is far ahead of the rest, wherever their true times lie. */
static bool has_clear_lead(const struct finder *finder)
{
	struct line *const *lines = finder->all->lines;
	double least = self_time(finder, lines[0]) - margin_of(lines[0]), all = hooked_time(finder);

	for (size_t i = 1; i < finder->all->line_count; i++) {
		const struct line *line = lines[i];

		if (least < DOMINANT_LEAD * (self_time(finder, line) + fmax(margin_of(line), 0)))
			return false;
		/* Under PMSHIM_SAMPLE=N, a function that was never drawn may have all the rest. */
		if (finder->profile->is_sampled && line->timing.is_lower_bound)
			all = fmax(all, line->thread_time);
	}
	return least >= DOMINANT_SHARE * all;
}

/* Says why a lead in self time does not show that the function is costly; or returns NULL. */
static char *doubt_of_lead(const struct finder *finder, const struct line *line)
{
	const struct line *callee = line_untimed_callee(&finder->rollup, finder->all, line);

	if (line_mostly_waits(&finder->rollup, line))
		return format_text(
			"it waits, or is in the kernel; leave it out to see who does the work%s",
			line_is_known_to_block(line) ? ""
						     : ", or measure again if the CPUs were busy");
	if (rare_of(&line->figures)->draws.in_skipped ||
	    (callee && finder->profile->has_auto_sampling &&
	     figures_sums(&callee->figures, finder->rollup.time).measured))
		return format_text(
			"that may belong to callees that were only counted%s%s; set PMSHIM_SAMPLE=1 to time them all",
			callee ? ", such as " : "", callee ? callee->label : "");
	if (callee)
		return format_text(
			"that may belong to untimed calls of %s; hook the functions that it calls",
			callee->label);
	if (line_is_entry_point(line))
		return format_text(
			"that includes all that is inlined or not hooked; hook more functions");
	return NULL;
}

static void find_dominant(const struct finder *finder)
{
	const struct line *line = finder->all->lines[0];
	double self = self_time(finder, line), all = hooked_time(finder);
	const char *about = finder->all->has_estimates ? "about " : "";
	const char *clock = profile_clock_name(finder->profile);
	char *part, *whole, *doubt;

	if (finder->all->line_count < 2 || !is_notable(finder, line) || !has_clear_lead(finder))
		return;
	part = clock_text(finder->profile, self);
	whole = clock_text(finder->profile, all);
	doubt = doubt_of_lead(finder, line);
	finder->say(
		finder->context,
		doubt ? format_text("%s has %s%.0f%% of the %s in hooked calls, %s of %s, but %s.",
				    line->label, about, 100 * self / all, clock, part, whole, doubt)
		      : format_text("%s dominates: %s%.0f%% of the %s in hooked calls, %s of %s.",
				    line->label, about, 100 * self / all, clock, part, whole));
	free(doubt);
	free(part);
	free(whole);
}

static void find_odd_items(const struct finder *finder, const struct line *line)
{
	struct sums time = figures_sums(&line->figures, finder->rollup.time);
	double idle = (double)time.idle_total * rollup_idle_scale(&finder->rollup, &line->figures);
	char *amount = NULL;

	if (line_items_look_like_pointers(&finder->rollup, line)) {
		amount = format_amount((double)time.items / (double)time.measured);
		finder->say(
			finder->context,
			format_text(
				"%s has %s items in a call, which looks like a pointer; give items= a count, or leave it out.",
				line->label, amount));
	} else if (time.idle && !time.measured && idle >= NOTABLE_SHARE * hooked_time(finder)) {
		amount = clock_text(finder->profile, idle);
		finder->say(
			finder->context,
			format_text(
				"%s was idle in every call, for %s in all; if its items= is a pointer or a status and not a count, leave it out.",
				line->label, amount));
	}
	free(amount);
}

/* Whether the event saw enough of the line's time, and is clear of the probes' cost. */
static bool is_well_measured(const struct finder *finder, const struct line *line, int event)
{
	double covered = (double)figures_sums(&line->figures, event).covered;

	return !finder->profile->events[event].is_uncalibrated &&
	       (!covered || covered >= LEAST_COVERAGE * (double)line->raw_time);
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
		    !line_is_noise(&finder->rollup, line, event) &&
		    is_well_measured(finder, line, event))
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
		for (size_t i = 0; i < evaluator.count; i++)
			if (evaluator.steps[i].event >= 0 &&
			    !is_well_measured(finder, line, evaluator.steps[i].event))
				percent = NAN;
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
	if (line->timing.is_estimate || line->timing.is_lower_bound)
		return;
	if (line_is_known_to_block(line) || !is_own_time(finder, line))
		return;
	lag.others = ((double)spread->sum - lag.most) / (double)(spread->count - 1);
	if (lag.most >= LAG_FACTOR * lag.others &&
	    lag.most - lag.others > worst->most - worst->others)
		*worst = lag;
}

/* Frees `who`. */
static void say_lag(const struct finder *finder, const struct lag *lag, char *who)
{
	char *most = clock_text(finder->profile, lag->most),
	     *others = clock_text(finder->profile, lag->others);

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
	const struct profile *profile = finder->profile;
	struct lag worst = {0};

	/* Once threads are summed, a snapshot can no longer be joined to the rest of its process.
	 */
	if (profile->process_count < HASH_COUNT(profile->processes) &&
	    !profile_is_all_apart(profile))
		return;
	TABLE_EACH(finder->all->callees, line)
		consider(finder, &worst, line, callee_spread(line->callee),
			 callee_spread(line->callee)->slowest);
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
	struct notable {
		struct link hh;
		const struct line *line;
	} *notables = NULL;
	struct list_index index = {0};
	struct lag worst = {0};
	struct rollup threads;

	TABLE_EACH(finder->all->callees, line)
		if (is_notable(finder, line))
			LIST_GET(notables, index, line->callee->id)->line = line;
	if (!notables)
		return;
	threads = rollup_make(
		finder->profile,
		(struct query){.by = BY_THREAD, .raw = finder->rollup.query.raw, .only = &index});
	TABLE_EACH(notables, notable)
		consider_threads(finder, &threads, &worst, notable->line);
	if (worst.line)
		say_lag(finder, &worst, thread_label(finder->profile, worst.who));
	rollup_free(&threads);
	FREE_LIST(notables, index, (void)0);
}

/* Self alone does not tell: it is also small in a long call that does all its work in callees. */
static bool is_short(const struct finder *finder, const struct line *line)
{
	struct sums time = figures_sums(&line->figures, finder->rollup.time);

	return line_is_noise(&finder->rollup, line, finder->rollup.time) &&
	       !rare_of(&line->figures)->open_time.total &&
	       (double)time.total <= sums_total_noise(time);
}

static bool is_noisy(const struct finder *finder, const struct line *line, bool mostly_timed)
{
	uint64_t untimed = figures_unread(&line->figures, finder->rollup.time);

	return (untimed <= line->figures.calls / 2) == mostly_timed && is_short(finder, line);
}

/* Names the lines that are within the probes' noise, and mostly timed or mostly not. */
static char *name_noisy_lines(const struct finder *finder, bool mostly_timed, size_t *count)
{
	struct line *const *next = finder->all->lines;
	char *text = NULL;

	*count = 0;
	TABLE_EACH(finder->all->callees, line)
		*count += is_noisy(finder, line, mostly_timed);
	for (size_t named = 0; named < PMS_MIN(*count, MOST_NAMED); next++)
		if (is_noisy(finder, *next, mostly_timed))
			append_text(&text, "%s%s", named++ ? ", " : "", (*next)->label);
	if (*count > MOST_NAMED)
		append_text(&text, " and %zu more", *count - MOST_NAMED);
	return text;
}

static void find_too_short(const struct finder *finder)
{
	size_t count;
	char *text = name_noisy_lines(finder, true, &count);

	if (!text)
		return;
	append_text(&text, " %s too short to time: the probes' noise is as great; hook %s instead.",
		    count == 1 ? "is" : "are", count == 1 ? "its caller" : "their callers");
	finder->say(finder->context, text);
}

static void find_too_seldom_timed(const struct finder *finder)
{
	size_t count;
	char *text = finder->profile->is_sampled || finder->profile->has_auto_sampling
			     ? name_noisy_lines(finder, false, &count)
			     : NULL;

	if (!text)
		return;
	append_text(
		&text,
		" %s short in the calls that were timed, but most were not, and a slow one among those would be missed; set PMSHIM_SAMPLE=1 to time them all.",
		count == 1 ? "was" : "were");
	finder->say(finder->context, text);
}

static void find_bottlenecks(const struct finder *finder)
{
	for (size_t i = 0; i < finder->all->line_count; i++) {
		const struct line *line = finder->all->lines[i];

		/* The lines are in order of self time. */
		if (!has_notable_share(finder, line))
			break;
		if (!is_notable(finder, line) || !is_own_time(finder, line) ||
		    line_mostly_waits(&finder->rollup, line))
			continue;
		find_memory_bound(finder, line);
		find_mispredicted(finder, line);
	}
}

static bool counts_items(const struct profile *profile)
{
	TABLE_EACH(profile->functions, function)
		if (function->has_items)
			return true;
	return false;
}

static void find_all(const struct finder *finder)
{
	if (finder->all->all_self > 0) {
		find_dominant(finder);
		find_bottlenecks(finder);
		if (finder->profile->process_count > 1)
			find_lagging_process(finder);
		else if (finder->all->thread_count > 1)
			find_lagging_thread(finder);
	}
	if (counts_items(finder->profile))
		for (size_t i = 0; i < finder->all->line_count; i++)
			find_odd_items(finder, finder->all->lines[i]);
	find_too_short(finder);
	find_too_seldom_timed(finder);
}

void find_findings(const struct rollup *shown, void (*say)(void *context, char *text),
		   void *context)
{
	bool is_whole = shown->query.by == BY_CALLEE && !shown->query.sort && !shown->query.filter;
	struct finder finder = {shown->profile, *shown, .say = say, .context = context};

	/* Beside samples, hooks are of a few functions for a part of the run, and rank nothing. */
	if (shown->samples >= 0)
		return;
	if (!is_whole)
		finder.rollup =
			rollup_make(shown->profile, (struct query){.raw = shown->query.raw});
	finder.all = finder.rollup.sections;
	if (finder.all)
		find_all(&finder);
	if (!is_whole)
		rollup_free(&finder.rollup);
}
