#include "top/interval.h"

#include "model/difference.h"
#include "model/load.h"
#include "model/metric.h"
#include "tool.h"

/* How finely two snapshots can be subtracted. The library sums exited threads by name, so a
 * thread's calls may move between snapshots. If it was renamed first, or its id was reused, they
 * can be matched only in a coarser group. */
enum granularity { EACH_NAME, ALL_EXITED, ALL_THREADS, GRANULARITIES };

/* A thread that has its own rows in the later report. Of several with one id, the live one. */
struct survivor {
	UT_hash_handle hh;
	uint64_t tid;

	const struct thread *thread;
};

struct pair {
	struct profile *profile;
	const struct process *process;
	const struct thread *before, *after;
	struct survivor *survivors;
	enum granularity granularity;
};

static void free_threads(struct thread *threads)
{
	FREE_TABLE(threads, thread_free(element));
}

static struct survivor *list_survivors(const struct thread *threads)
{
	struct survivor *survivors = NULL;

	TABLE_EACH(threads, thread) {
		struct survivor model = {.tid = thread->tid, .thread = thread};

		if (thread->tid && strcmp(thread->state, "live") == 0)
			TABLE_GET(survivors, model, tid)->thread = thread;
		else if (thread->tid)
			TABLE_GET(survivors, model, tid);
	}
	return survivors;
}

/* The key of the thread, or sum of threads, that holds this one's calls in the later snapshot. */
static struct thread successor_of(const struct pair *pair, const struct thread *thread)
{
	struct survivor model = {.tid = thread->tid};
	const struct survivor *same = TABLE_FIND(pair->survivors, model, tid);
	struct thread successor = {.process = pair->process, .name = thread->name};
	bool is_unattributed = strcmp(thread->state, "unknown") == 0;

	successor.state = is_unattributed ? thread->state : profile_text(pair->profile, "folded");
	if (pair->granularity == ALL_THREADS) {
		successor.name = profile_text(pair->profile, "(all threads)");
		successor.state = profile_text(pair->profile, "live");
		successor.tid = pair->process->pid;
	} else if (same) {
		successor.tid = same->tid;
		successor.name = same->thread->name;
		successor.state = same->thread->state;
	} else if (pair->granularity == ALL_EXITED && !is_unattributed) {
		successor.name = profile_text(pair->profile, "(exited)");
	}
	return successor;
}

static struct thread *regroup(const struct pair *pair, const struct thread *threads)
{
	struct thread *successors = NULL;

	TABLE_EACH(threads, thread) {
		struct thread model = successor_of(pair, thread),
			      *successor = TABLE_GET(successors, model, state);

		successor->count += thread->count;
		TABLE_EACH(thread->rows, row)
			figures_add(&thread_row(successor, row->node)->figures, &row->figures);
	}
	return successors;
}

static bool holds_all_of(const struct thread *after, const struct thread *before)
{
	TABLE_EACH(before, thread) {
		const struct thread *successor = TABLE_FIND(after, *thread, state);

		TABLE_EACH(thread->rows, row) {
			const struct row *later =
				successor ? thread_find_row(successor, row->node) : NULL;

			if (row->figures.calls > (later ? later->figures.calls : 0))
				return false;
		}
	}
	return true;
}

/* After a reset there is no earlier level to subtract. */
static void cap_open_time(struct open_time *open, uint64_t longest)
{
	open->self = PMS_MIN(open->self, longest);
	open->total = PMS_MAX(PMS_MIN(open->total, longest), open->self);
}

static void keep_difference(struct interval *interval, struct thread *thread,
			    const struct thread *earlier)
{
	struct thread model = *thread, *kept;
	uint64_t longest = to_count(thread_time(thread, -1));

	model.rows = NULL;
	model.row_index = (struct list_index){0};
	kept = TABLE_GET(interval->threads, model, state);
	TABLE_EACH(thread->rows, row) {
		struct row *old = earlier ? thread_find_row(earlier, row->node) : NULL;

		figures_hold_back_open_calls(&row->figures);
		if (old) {
			figures_hold_back_open_calls(&old->figures);
			figures_subtract(&row->figures, &old->figures);
		}
		if (row->figures.rare)
			cap_open_time(&row->figures.rare->open_time, longest);
		if (figures_are_used(&row->figures))
			figures_add(&thread_row(kept, row->node)->figures, &row->figures);
	}
}

static bool try_granularity(struct interval *interval, const struct pair *pair)
{
	struct thread *before = regroup(pair, pair->before), *after = regroup(pair, pair->after);
	bool follows = holds_all_of(after, before);

	for (struct thread *thread = after; thread && follows; thread = thread->hh.next)
		keep_difference(interval, thread, TABLE_FIND(before, *thread, state));
	free_threads(before);
	free_threads(after);
	return follows;
}

/* Both sides go through one profile, so that their rows share its paths and events. */
static bool load_threads(struct profile *profile, const struct document *report,
			 struct thread **threads)
{
	bool loaded = !report || load_json(profile, report, "a snapshot");

	*threads = profile->threads;
	profile->threads = NULL;
	return loaded;
}

static const struct process *last_process(struct profile *profile, uint64_t duration_ns)
{
	struct process *process = profile->processes;

	while (process->hh.next)
		process = process->hh.next;
	process->duration_ns = process->all_duration_ns = duration_ns;
	return process;
}

bool interval_add(struct interval *interval, const struct span *span)
{
	struct profile *profile = &interval->profile;
	struct thread *before = NULL, *after = NULL;
	bool added = false;

	profile->keeps_all_apart = profile->keeps_snapshots_apart = true;
	if (load_threads(profile, span->before, &before) &&
	    load_threads(profile, span->after, &after)) {
		struct pair pair = {profile,
				    last_process(profile, span->length_ns),
				    before,
				    after,
				    list_survivors(after),
				    EACH_NAME};

		for (; pair.granularity < GRANULARITIES && !added; pair.granularity++)
			added = try_granularity(interval, &pair);
		in_flight_add(&interval->in_flight, after);
		FREE_TABLE(pair.survivors, (void)0);
	}
	free_threads(before);
	free_threads(after);
	return added;
}

static bool measured_any(const struct profile *profile, int event)
{
	bool is_time = event == profile_clock(profile);

	TABLE_EACH(profile->threads, thread) {
		TABLE_EACH(thread->rows, row) {
			struct sums sums = figures_sums(&row->figures, event);

			if (sums.measured || sums.idle ||
			    (is_time && rare_of(&row->figures)->open_time.total))
				return true;
		}
	}
	return false;
}

static void drop_event(struct profile *profile, size_t event)
{
	memmove(profile->events + event, profile->events + event + 1,
		(--profile->event_count - event) * sizeof(*profile->events));
	TABLE_EACH(profile->threads, thread) {
		TABLE_EACH(thread->rows, row) {
			struct figures *figures = &row->figures;

			if (event < figures->sum_count)
				memmove(figures->sums + event, figures->sums + event + 1,
					(--figures->sum_count - event) * sizeof(*figures->sums));
		}
	}
}

static bool has_its_events(const struct profile *profile, const struct metric *metric)
{
	struct evaluator evaluator;

	evaluator_init(&evaluator, profile, metric);
	for (size_t i = 0; i < evaluator.count; i++)
		if (evaluator.steps[i].event >= 0 &&
		    !profile->events[evaluator.steps[i].event].source)
			return false;
	return evaluator.count;
}

static void drop_metrics_without_events(struct profile *profile)
{
	struct metric *all = profile->metrics;

	profile->metrics = NULL;
	TABLE_EACH(all, metric)
		if (has_its_events(profile, metric))
			TABLE_GET(profile->metrics, *metric, formula);
	FREE_TABLE(all, (void)0);
}

void interval_finish(struct interval *interval)
{
	struct profile *profile = &interval->profile;
	bool has_calls = false;

	profile->threads = interval->threads;
	interval->threads = NULL;
	in_flight_sort(&interval->in_flight);
	TABLE_EACH(profile->threads, thread)
		has_calls |= thread->rows != NULL;
	if (!has_calls)
		return;
	for (size_t event = profile->event_count; event--;)
		if (profile->events[event].source && !measured_any(profile, (int)event))
			drop_event(profile, event);
	drop_metrics_without_events(profile);
}

void interval_free(struct interval *interval)
{
	FREE_TABLE(interval->in_flight, (void)0);
	profile_free(&interval->profile);
}
