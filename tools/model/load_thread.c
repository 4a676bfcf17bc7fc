/* Loads one thread of a report: its call paths, and the figures of each. */
#include <math.h>

#include "model/loader.h"
#include "model/snapshots.h"
#include "tool.h"

/* A row of the file, while its path is being found. */
struct place {
	const struct json *object;
	struct place *callee; /* the child row that is waiting for this row's path */
	const struct node *node;
	bool visited;
};

struct named_place {
	UT_hash_handle hh;
	uint64_t id;

	struct place *place;
};

static void load_latency(struct loader *loader, struct figures *figures, const struct json *object)
{
	const struct json *buckets = get(loader, object, "buckets", JSON_ARRAY);
	struct detail *detail = figures_detail(figures);
	uint64_t max = get_count(loader, object, "max");

	loader->profile->had_latency = true;
	detail->max = PMS_MAX(detail->max, max);
	JSON_EACH(buckets, pair) {
		if (!json_is(pair, JSON_ARRAY) || json_length(pair) != 2)
			reject(loader, "buckets");
		else
			detail_add_calls(detail, as_count(loader, pair + 1, "buckets"),
					 as_count(loader, json_after(pair + 1), "buckets"));
	}
}

static void load_slow_call(struct loader *loader, struct figures *figures,
			   const struct json *object)
{
	uint64_t values[PROFILE_EVENTS_MAX];
	struct slow_call call = {.values = values, .value_count = loader->profile->event_count};

	get_values(loader, object, values);
	call.time = slow_call_value(&call, loader->time);
	call.at_ns = get_count(loader, object, "at_ns");
	call.items = get_count(loader, object, "items");
	call.process = get_process(loader, object, "process");
	if (call.time == NOT_READ)
		reject(loader, "slowest");
	detail_add_slow_call(figures_detail(figures), &call);
}

static void load_batch(struct loader *loader, struct figures *figures, const struct json *object)
{
	uint64_t from = get_count(loader, object, "from");
	struct batch batch = {.calls = get_count(loader, object, "calls")};

	batch.items = get_count(loader, object, "items");
	batch.time = get_count(loader, object, "time");
	if (__builtin_popcountl(from) == 1)
		detail_add_batch(figures_detail(figures), __builtin_ctzl(from), &batch);
	else
		reject(loader, "from");
}

static void load_detail(struct loader *loader, struct figures *figures, const struct json *object)
{
	const struct json *latency = get_optional(loader, object, "latency", JSON_OBJECT);
	const struct json *slowest = get_optional(loader, object, "slowest", JSON_ARRAY);
	const struct json *batches = get_optional(loader, object, "batches", JSON_ARRAY);

	if (latency)
		load_latency(loader, figures, latency);
	JSON_EACH(slowest, item)
		load_slow_call(loader, figures, item);
	JSON_EACH(batches, item)
		load_batch(loader, figures, item);
}

static struct sums read_sums(struct loader *loader, const struct json *object)
{
	unsigned missing = (1U << SUM_FIELDS_REQUIRED) - 1;
	struct sums sums = {0};
	size_t field = 0;

	/* The fields usually come in the order of the table, so each search starts after the last.
	 */
	JSON_EACH(json_is(object, JSON_OBJECT) ? object : NULL, value) {
		if (field == PMS_COUNT(sum_fields) || loader->sum_names[field] != value->name)
			for (field = 0; field < PMS_COUNT(sum_fields) &&
					loader->sum_names[field] != value->name;)
				field++;
		if (field == PMS_COUNT(sum_fields))
			continue;
		*sum_field(&sums, field) = as_count(loader, value, sum_fields[field].name);
		missing &= ~(1U << field++);
	}
	if (missing)
		reject(loader, sum_fields[__builtin_ctz(missing)].name);
	loader->profile->is_calibrated |= sums.self_probe || sums.idle_probe;
	return sums;
}

static void load_open_time(struct loader *loader, struct row *row, const struct json *object)
{
	struct open_time time;

	if (!object)
		return;
	loader->profile->had_open_time = true;
	time.self = get_count(loader, object, "self");
	time.total = get_count(loader, object, "total");
	time.total = PMS_MAX(time.total, time.self);
	snapshots_add_open_time(loader->report, loader->thread, row, time);
}

static void load_untimed(struct loader *loader, struct figures *figures, const struct json *object)
{
	JSON_EACH(object, each)
		figures_add_untimed(
			figures,
			valid_text(loader->profile, document_name_of(loader->document, each)),
			as_count(loader, each, "untimed"));
}

/* `time` is the row's raw sums. Under PMSHIM_SAMPLE=N, in a row without draws, the timed calls
 * stand in for them. */
static void load_draws(struct loader *loader, struct figures *figures, const struct json *object,
		       uint64_t calls, struct sums time)
{
	struct draws draws = {.is_given = object != NULL};

	if (!object && !loader->is_sampled)
		return;
	sums_correct(&time);
	for (size_t i = 0; object && i < PMS_COUNT(draw_fields); i++)
		if (member(loader, object, draw_fields[i].name))
			*draw_field(&draws, i) = get_count(loader, object, draw_fields[i].name);
	if (!object) {
		draws = (struct draws){.from = calls,
				       .calls = time.measured + time.idle,
				       .self = time.self,
				       .total = time.total};
		draws.norm =
			draws.calls ? to_count((double)time.self / sqrt((double)draws.calls)) : 0;
	}
	draws_complement(&draws, time);
	if (!draws.from)
		draws.late_self = draws.late_total = 0;
	draws_add(&figures_rare(figures)->draws, draws);
}

/* Returns the sums of time. */
static struct sums load_events(struct loader *loader, struct row *row, const struct json *events)
{
	struct callee *callee = (struct callee *)row->node->callee;
	struct sums time = {0};

	/* From the last, so that the row's sums are allocated once. */
	for (size_t i = loader->event_count; i--;) {
		int event = loader->events[i];
		const struct json *value =
			member(loader, events, loader->profile->events[event].name);
		struct sums sums;

		if (!value)
			continue;
		sums = read_sums(loader, value);
		if (!figures_add_sums(&row->figures, event, sums))
			reject(loader, "events");
		loader->may_overflow |= !figures_add_sums(&loader->profile->all, event, sums);
		callee->was_measured |= sums.measured != 0;
		if (event == loader->samples)
			add_count(&callee->samples, sums.self);
		if (event == loader->time)
			time = sums;
	}
	sums_add(&((struct function *)callee->function)->time, time);
	callee->was_timed |= time.measured != 0;
	return time;
}

static void load_row(struct loader *loader, struct row *row, const struct json *object)
{
	struct sums time = load_events(loader, row, get(loader, object, "events", JSON_OBJECT));
	uint64_t calls = get_count(loader, object, "calls");

	if (!add_count(&((struct callee *)row->node->callee)->calls, calls))
		reject(loader, "calls");
	add_count(&row->figures.calls, calls);
	add_count(&row->figures.open, get_count(loader, object, "open"));
	load_draws(loader, &row->figures, get_optional(loader, object, "draws", JSON_OBJECT), calls,
		   time);
	load_open_time(loader, row, get_optional(loader, object, "open_time", JSON_OBJECT));
	if (member(loader, object, "open_for")) {
		struct rare_figures *rare = figures_rare(&row->figures);

		rare->open_for = PMS_MAX(rare->open_for, get_count(loader, object, "open_for"));
	}
	load_untimed(loader, &row->figures, get_optional(loader, object, "untimed", JSON_OBJECT));
	load_detail(loader, &row->figures, object);
}

static const struct node *extend_path(struct loader *loader, const struct node *node,
				      const struct json *object)
{
	const struct json *through = get_optional(loader, object, "through", JSON_ARRAY);
	struct callee *callee = get_callee(loader, object);
	struct profile *profile = loader->profile;

	JSON_EACH(through, item) {
		struct function frame = {0};

		frame.name = as_text(loader, item, "through");
		frame.symbol = frame.module = frame.address = profile_text(profile, "");
		frame.ordinal = UINT64_MAX; /* distinct from every hooked function */
		node = profile_node(profile, node,
				    profile_callee(profile,
						   TABLE_GET(profile->functions, frame, has_items),
						   NULL));
	}
	return callee ? profile_node(profile, node, callee) : NULL;
}

static struct place *caller_of(struct loader *loader, const struct place *place,
			       const struct named_place *named)
{
	struct named_place model = {0};

	if (!member(loader, place->object, "parent"))
		return NULL;
	model.id = get_count(loader, place->object, "parent");
	named = TABLE_FIND(named, model, id);
	if (!named)
		reject(loader, "parent");
	return named ? named->place : NULL;
}

/* A row may precede its parent in the file. So this climbs to a row whose path is known, or to the
 * root, and makes the paths on the way back down. */
static void find_path(struct loader *loader, struct place *place, const struct named_place *named)
{
	struct place *below = NULL;
	const struct node *node;

	for (; place && !place->visited; below = place, place = caller_of(loader, place, named)) {
		place->visited = true;
		place->callee = below;
	}
	node = place ? place->node : NULL;
	if (place && !node)
		reject(loader, "parent");
	for (; below && !loader->bad_field; below = below->callee)
		node = below->node = extend_path(loader, node, below->object);
}

static void load_rows(struct loader *loader, struct thread *thread, const struct json *rows)
{
	size_t count = json_length(rows);
	struct place *places = checked(calloc(count + 1, sizeof(*places))), *next = places;
	struct named_place *named = NULL;

	JSON_EACH(rows, row) {
		struct named_place model = {.place = next++};

		model.place->object = row;
		if (!member(loader, row, "id"))
			continue;
		model.id = get_count(loader, row, "id");
		if (TABLE_GET(named, model, id)->place != model.place)
			reject(loader, "id");
	}
	for (size_t i = 0; i < count && !loader->bad_field; i++) {
		find_path(loader, &places[i], named);
		if (!loader->bad_field)
			load_row(loader, thread_row(thread, places[i].node), places[i].object);
	}
	FREE_TABLE(named, (void)0);
	free(places);
}

static void load_thread_totals(struct loader *loader, struct thread *thread,
			       const struct json *events)
{
	for (size_t i = 0; i < loader->event_count; i++) {
		const char *name = loader->profile->events[loader->events[i]].name;
		const struct json *object = get_optional(loader, events, name, JSON_OBJECT);
		struct thread_total total = {.measured = true,
					     .lacks_outside = !member(loader, object, "outside")};

		if (!object)
			continue;
		total.total = get_count(loader, object, "total");
		total.covered = get_count(loader, object, "covered");
		total.outside = total.lacks_outside ? 0 : get_count(loader, object, "outside");
		thread_add_total(thread, loader->events[i], &total);
	}
}

void load_thread(struct loader *loader, const struct json *object)
{
	struct thread model = {.tid = get_count(loader, object, "tid")};
	struct process *report = NULL;

	model.count = get_count(loader, object, "count");
	model.name = get_text(loader, object, "name");
	model.state = get_text(loader, object, "state");
	if (!loader->is_merged || loader->is_timeline || member(loader, object, "process"))
		report = get_process(loader, object, "process");
	loader->has_summed_threads |= !report;
	loader->report = report;
	loader->is_sampled = report ? process_is_sampled(report) : loader->profile->is_sampled;
	loader->thread = snapshots_thread(loader->profile, report, model);
	load_thread_totals(loader, loader->thread,
			   get_optional(loader, object, "whole", JSON_OBJECT));
	load_rows(loader, loader->thread, get(loader, object, "rows", JSON_ARRAY));
}

void check_sums(struct loader *loader)
{
	struct list_index index = {0};
	struct row *sums = NULL;

	TABLE_EACH(loader->may_overflow ? loader->profile->threads : NULL, thread) {
		TABLE_EACH(thread->rows, row) {
			struct row *sum = LIST_GET(sums, index, row->node->callee->id);

			for (size_t i = 0; i < row->figures.sum_count; i++)
				if (!figures_add_sums(&sum->figures, i, row->figures.sums[i]))
					reject(loader, "events");
		}
	}
	FREE_LIST(sums, index, figures_free(&element->figures));
}
