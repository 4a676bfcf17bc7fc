#include "model/timeline.h"

#include "model/difference.h"
#include "tool.h"

/* More threads than an interval is likely to have had. See add_to_profile(). */
#define TIMELINE_THREADS 4096

/* The latest report of a process, or of a family of them. */
struct feed {
	UT_hash_handle hh;
	uint64_t pid, origin_ns;

	uint64_t started_ns, end_ns;
	struct thread rows;
};

uint64_t profile_end_ns(const struct profile *profile)
{
	uint64_t end = 0;

	TABLE_EACH(profile->processes, process)
		end = PMS_MAX(end, process->started_ns + process->duration_ns);
	return end;
}

/* Copying a report into the timeline's own profile */

static void copy_texts(struct profile *to, const char **texts[])
{
	for (; *texts; texts++)
		**texts = **texts ? profile_text(to, **texts) : NULL;
}

static void copy_description(struct timeline *timeline, const struct profile *report)
{
	for (size_t i = 0; i < PMS_COUNT(process_fields); i++) {
		size_t offset = process_fields[i].offset;
		void *field = (char *)&timeline->model + offset;

		memcpy(field, (const char *)report->longest + offset, sizeof(uint64_t));
		if (process_fields[i].is_text)
			copy_texts(timeline->profile, (const char **[]){field, NULL});
	}
	timeline->model.ending = profile_text(timeline->profile, "snapshot");
	timeline->model.callgraph = profile_text(timeline->profile, "off");
	timeline->model.cpu_ns = 0;
}

/* Fills `indexes` with the timeline's index for each of the report's events, or -1. */
static void copy_events(struct profile *to, const struct profile *report, int *indexes)
{
	for (size_t i = 0; i < report->event_count; i++) {
		struct event event = report->events[i];

		copy_texts(to, (const char **[]){&event.name, &event.source, &event.reason, NULL});
		indexes[i] = event.is_system ? -1 : profile_add_event(to, &event);
	}
	TABLE_EACH(report->metrics, metric) {
		struct metric copy = *metric;

		copy_texts(to, (const char **[]){&copy.name, &copy.unit, &copy.formula,
						 &copy.bundle, &copy.help, NULL});
		TABLE_GET(to->metrics, copy, formula);
	}
	to->by_valgrind |= report->by_valgrind;
	to->is_calibrated |= report->is_calibrated;
	to->had_latency |= report->had_latency;
}

static const struct function *copy_function(struct profile *to, const struct function *function)
{
	struct function copy = {.name = function->name,
				.symbol = function->symbol,
				.module = function->module,
				.ordinal = function->ordinal,
				.has_items = function->has_items,
				.address = function->address,
				.hook = HASH_COUNT(to->hooks),
				.is_entry_only = function->is_entry_only};
	struct module module = *function->file;
	struct hook hook = {.method = function->is_entry_only ? "entry-only" : "inline",
			    .reason = ""};

	copy_texts(to, (const char **[]){&copy.name, &copy.symbol, &copy.module, NULL});
	if ((hook.function = TABLE_FIND(to->functions, copy, has_items)))
		return hook.function;
	copy_texts(to, (const char **[]){&copy.address, &module.name, &module.path,
					 &module.build_id, &hook.method, &hook.reason, NULL});
	module.id = HASH_COUNT(to->modules);
	copy.file = TABLE_GET(to->modules, module, build_id);
	hook.function = TABLE_GET(to->functions, copy, has_items);
	profile_add_hook(to, hook);
	return hook.function;
}

static void copy_row(struct profile *to, struct thread *rows, const struct row *row,
		     const int *events)
{
	const struct callee *callee = row->node->callee;
	const struct figures *from = &row->figures;
	struct figures *figures;

	callee = profile_callee(to, copy_function(to, callee->function), callee->key);
	figures = &thread_row(rows, profile_node(to, NULL, callee))->figures;
	add_count(&figures->calls, from->calls);
	add_count(&figures->open, from->open);
	for (size_t i = 0; i < from->sum_count; i++)
		if (events[i] >= 0)
			figures_add_sums(figures, events[i], from->sums[i]);
	if (rare_of(from)->draws.is_given)
		draws_add(&figures_rare(figures)->draws, from->rare->draws);
	TABLE_EACH(rare_of(from)->untimed, untimed)
		figures_add_untimed(figures, profile_text(to, untimed->reason), untimed->calls);
	if (figures_have_latency(from)) {
		struct detail latency = *from->detail;

		latency.slow_count = latency.batch_count = 0;
		detail_add(figures_detail(figures), &latency);
	}
}

static struct thread copy_rows(struct timeline *timeline, const struct profile *report)
{
	int events[PROFILE_EVENTS_MAX] = {0};
	struct thread rows = {0};

	if (!timeline->profile) {
		timeline->profile = checked(calloc(1, sizeof(*timeline->profile)));
		timeline->profile->keeps_all_apart = timeline->profile->keeps_snapshots_apart =
			true;
		copy_description(timeline, report);
	}
	copy_events(timeline->profile, report, events);
	TABLE_EACH(report->threads, thread)
		TABLE_EACH(thread->rows, row)
			if (row->node->callee->function->file)
				copy_row(timeline->profile, &rows, row, events);
	return rows;
}

/* Intervals */

static void move_rows(struct thread *to, struct thread *from)
{
	TABLE_EACH(from->rows, row)
		figures_add(&thread_row(to, row->node)->figures, &row->figures);
	thread_free(from);
	*from = (struct thread){0};
}

void timeline_add_interval(struct timeline *timeline, uint64_t start_ns, uint64_t end_ns)
{
	LENGTHEN(timeline->periods, timeline->count, timeline->count + 1);
	timeline->periods[timeline->count - 1] =
		(struct period){.start_ns = start_ns, .end_ns = end_ns};
}

void timeline_join_neighbours(struct timeline *timeline)
{
	struct period *periods = timeline->periods;

	for (size_t i = 0; i < timeline->count; i += 2) {
		if (i + 1 < timeline->count) {
			periods[i].end_ns = periods[i + 1].end_ns;
			move_rows(&periods[i].rows, &periods[i + 1].rows);
		}
		periods[i / 2] = periods[i];
	}
	timeline->count = (timeline->count + 1) / 2;
}

/* A merged snapshot of a server stands under its oldest process. */
static struct feed *feed_of(struct timeline *timeline, const struct profile *report,
			    uint64_t *started_ns)
{
	const struct process *oldest = report->processes;
	struct feed model = {0};

	TABLE_EACH(report->processes, process)
		oldest = process->origin_ns < oldest->origin_ns ? process : oldest;
	model.pid = oldest->pid;
	model.origin_ns = oldest->origin_ns;
	*started_ns = oldest->started_ns;
	return TABLE_GET(timeline->feeds, model, origin_ns);
}

static void add_difference(struct thread *to, const struct row *row, struct row *earlier)
{
	struct figures difference = {0};

	figures_add(&difference, &row->figures);
	figures_hold_back_open_calls(&difference);
	if (earlier) {
		figures_hold_back_open_calls(&earlier->figures);
		figures_subtract(&difference, &earlier->figures);
	}
	if (figures_are_used(&difference))
		figures_add(&thread_row(to, row->node)->figures, &difference);
	figures_free(&difference);
}

/*
 * The interval for calls that ended between these two times. A process that is exiting cannot be
 * read, so its last report may come just after the interval in which it made most of those calls.
 */
static struct period *period_for(const struct timeline *timeline, uint64_t since_ns,
				 uint64_t when_ns)
{
	struct period *period = &timeline->periods[timeline->count - 1];

	while (period > timeline->periods && period->start_ns >= when_ns)
		period--;
	if (period > timeline->periods && since_ns < period->start_ns &&
	    period->start_ns - PMS_MAX(since_ns, period[-1].start_ns) > when_ns - period->start_ns)
		period--;
	return period;
}

void timeline_add(struct timeline *timeline, const struct profile *report, uint64_t when_ns)
{
	struct thread rows = copy_rows(timeline, report);
	uint64_t started_ns;
	struct feed *feed = feed_of(timeline, report, &started_ns);
	struct period *period = period_for(timeline, PMS_MAX(started_ns, feed->end_ns), when_ns);

	/* After a reset, the report holds nothing of the last one. */
	if (feed->started_ns != started_ns)
		move_rows(&timeline->whole, &feed->rows);
	TABLE_EACH(rows.rows, row)
		add_difference(&period->rows, row, thread_find_row(&feed->rows, row->node));
	thread_free(&feed->rows);
	feed->rows = rows;
	feed->started_ns = started_ns;
	feed->end_ns = profile_end_ns(report);
}

/* The snapshots of several processes are taken one after another, and make one interval. */
void timeline_add_snapshot(struct timeline *timeline, const struct profile *report)
{
	struct period *last = timeline->count ? &timeline->periods[timeline->count - 1] : NULL;
	uint64_t start_ns, end_ns = profile_end_ns(report);
	const struct feed *feed = feed_of(timeline, report, &start_ns);

	start_ns = PMS_MAX(start_ns, feed->end_ns);
	if (last && !(feed->end_ns > last->start_ns) &&
	    end_ns - last->end_ns < (end_ns - start_ns) / 2) {
		last->end_ns = PMS_MAX(last->end_ns, end_ns);
	} else {
		start_ns = last ? PMS_MAX(start_ns, last->end_ns) : start_ns;
		timeline_add_interval(timeline, start_ns, PMS_MAX(end_ns, start_ns + 1));
	}
	timeline_add(timeline, report, UINT64_MAX);
}

/* Making the intervals add up */

/* One callee's figures in each interval that has them. */
struct series {
	struct figures **figures;
	size_t count;
};

/* `field` is an index in sum_fields, or with no event stands for the calls. */
static uint64_t *amount_in(struct figures *figures, int event, size_t field)
{
	if (event < 0)
		return &figures->calls;
	LENGTHEN(figures->sums, figures->sum_count, event + 1);
	return sum_field(&figures->sums[event], field);
}

#define FIELD(name) (offsetof(struct sums, name) / sizeof(uint64_t))

/* Whether the interval has any of the calls that this field is a sum over. */
static bool can_hold(const struct figures *figures, int event, size_t field)
{
	struct sums sums = figures_sums(figures, event);

	if (field == FIELD(idle_total))
		return sums.idle;
	if (field == FIELD(total))
		return sums.outer;
	return field != FIELD(self) || sums.measured;
}

/* The rest is rounding, and calls that never ended. It goes to the latest interval. */
static void settle(const struct series *series, int event, size_t field, uint64_t whole)
{
	uint64_t *latest = NULL;

	for (size_t i = 0; i < series->count; i++) {
		uint64_t *amount = amount_in(series->figures[i], event, field);
		bool holds = can_hold(series->figures[i], event, field);

		*amount = holds ? PMS_MIN(*amount, whole) : 0;
		whole -= *amount;
		latest = holds ? amount : latest;
	}
	if (latest)
		*latest += whole;
}

/* The probes' cost is taken from a sum down to zero, so no interval may have more than its sum. */
static void settle_probes(const struct series *series, int event, size_t sum, size_t probes,
			  struct figures *whole)
{
	uint64_t left = PMS_MIN(*amount_in(whole, event, sum), *amount_in(whole, event, probes));

	for (size_t i = 0; i < series->count; i++) {
		uint64_t *amount = amount_in(series->figures[i], event, probes);

		*amount =
			PMS_MIN(PMS_MIN(*amount, left), *amount_in(series->figures[i], event, sum));
		left -= *amount;
	}
	for (size_t i = series->count; left && i--;) {
		uint64_t *amount = amount_in(series->figures[i], event, probes);
		uint64_t more = PMS_MIN(left, *amount_in(series->figures[i], event, sum) - *amount);

		*amount += more;
		left -= more;
	}
}

static void settle_callee(struct timeline *timeline, struct row *whole, struct series series)
{
	struct thread *last = &timeline->periods[timeline->count - 1].rows;

	if (whole->figures.open || figures_are_used(&whole->figures))
		thread_row(last, whole->node)->figures.open = whole->figures.open;
	for (size_t i = 0; i < timeline->count; i++) {
		struct row *row = thread_find_row(&timeline->periods[i].rows, whole->node);

		if (row && (figures_are_used(&row->figures) ||
			    (i + 1 == timeline->count && !series.count)))
			series.figures[series.count++] = &row->figures;
	}
	for (int event = 0; event < (int)whole->figures.sum_count; event++) {
		for (size_t field = 0; field < PMS_COUNT(sum_fields); field++)
			settle(&series, event, field, *amount_in(&whole->figures, event, field));
		settle_probes(&series, event, FIELD(self), FIELD(self_probe), &whole->figures);
		settle_probes(&series, event, FIELD(total), FIELD(total_probe), &whole->figures);
		settle_probes(&series, event, FIELD(idle_total), FIELD(idle_probe),
			      &whole->figures);
	}
	if (whole->figures.open &&
	    series.figures[series.count - 1] != &thread_row(last, whole->node)->figures)
		series.figures[series.count++] = &thread_row(last, whole->node)->figures;
	settle(&series, -1, 0, whole->figures.calls);
}

static void add_to_profile(struct timeline *timeline, struct period *period)
{
	struct profile *profile = timeline->profile;
	struct process model = timeline->model;
	struct thread *thread;

	model.started_ns = period->start_ns;
	model.duration_ns = period->end_ns - period->start_ns;
	thread = profile_thread(profile,
				(struct thread){.process = profile_add_process(profile, model),
						.name = profile_text(profile, "(all threads)"),
						.state = profile_text(profile, "folded")});
	TABLE_EACH(period->rows.rows, row)
		if (figures_are_used(&row->figures))
			figures_add(&thread_row(thread, row->node)->figures, &row->figures);
	/* An estimate is capped by the time of its threads, which is not known here. */
	thread->count = TIMELINE_THREADS;
}

/* A run that ends just after an interval leaves a short one, whose calls are in the one before. */
static void drop_empty_tail(struct timeline *timeline)
{
	struct period *last = timeline->count > 1 ? &timeline->periods[timeline->count - 1] : NULL;

	if (!last || last->rows.rows ||
	    last->end_ns - last->start_ns > (last[-1].end_ns - last[-1].start_ns) / 2)
		return;
	last[-1].end_ns = last->end_ns;
	timeline->count--;
}

struct profile *timeline_finish(struct timeline *timeline)
{
	struct series room = {.figures = checked(calloc(timeline->count + 1, sizeof(void *)))};
	struct profile *profile = timeline->profile;

	drop_empty_tail(timeline);
	FREE_TABLE(timeline->feeds, move_rows(&timeline->whole, &element->rows));
	TABLE_EACH(timeline->whole.rows, row)
		settle_callee(timeline, row, room);
	for (size_t i = 0; i < timeline->count; i++) {
		if (profile)
			add_to_profile(timeline, &timeline->periods[i]);
		thread_free(&timeline->periods[i].rows);
	}
	if (profile)
		profile->has_spreads = true;
	thread_free(&timeline->whole);
	free(timeline->periods);
	free(room.figures);
	*timeline = (struct timeline){0};
	return profile;
}
