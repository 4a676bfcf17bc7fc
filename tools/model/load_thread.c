/* Loads one thread of a report: its call paths, and the figures of each. */
#include <math.h>

#include "model/loader.h"
#include "model/open_time.h"
#include "tool.h"

/* A row of the file, while its path is being found. */
struct place {
	struct json_object *object;
	struct place *callee; /* the child row that is waiting for this row's path */
	const struct node *node;
	bool visited;
};

struct named_place {
	UT_hash_handle hh;
	uint64_t id;

	struct place *place;
};

static void load_latency(struct loader *loader, struct figures *figures, struct json_object *object)
{
	struct json_object *buckets = get(loader, object, "buckets", json_type_array);
	struct detail *detail = figures_detail(figures);
	uint64_t max = get_count(loader, object, "max");

	detail->max = PMS_MAX(detail->max, max);
	for (size_t i = 0; i < length_of(buckets); i++) {
		struct json_object *pair = json_object_array_get_idx(buckets, i);

		if (!json_object_is_type(pair, json_type_array) || length_of(pair) != 2)
			reject(loader, "buckets");
		else
			detail_add_calls(
				detail,
				as_count(loader, json_object_array_get_idx(pair, 0), "buckets"),
				as_count(loader, json_object_array_get_idx(pair, 1), "buckets"));
	}
}

static void load_slow_call(struct loader *loader, struct figures *figures,
			   struct json_object *object)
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

static void load_batch(struct loader *loader, struct figures *figures, struct json_object *object)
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

static void load_detail(struct loader *loader, struct figures *figures, struct json_object *object)
{
	struct json_object *latency = get_optional(loader, object, "latency", json_type_object);
	struct json_object *slowest = get_optional(loader, object, "slowest", json_type_array);
	struct json_object *batches = get_optional(loader, object, "batches", json_type_array);

	if (latency)
		load_latency(loader, figures, latency);
	for (size_t i = 0; i < length_of(slowest); i++)
		load_slow_call(loader, figures, json_object_array_get_idx(slowest, i));
	for (size_t i = 0; i < length_of(batches); i++)
		load_batch(loader, figures, json_object_array_get_idx(batches, i));
}

static struct sums read_sums(struct loader *loader, struct json_object *object)
{
	struct sums sums = {0};

	for (size_t i = 0; i < PMS_COUNT(sum_fields); i++) {
		struct json_object *value = NULL;

		if (json_object_object_get_ex(object, sum_fields[i].name, &value) ||
		    i < SUM_FIELDS_REQUIRED)
			*sum_field(&sums, i) = as_count(loader, value, sum_fields[i].name);
	}
	loader->profile->is_calibrated |= sums.self_probe || sums.idle_probe;
	return sums;
}

static void load_open_time(struct loader *loader, const struct row *row, struct json_object *object)
{
	struct open_time time;

	if (!object)
		return;
	time.self = get_count(loader, object, "self");
	time.total = get_count(loader, object, "total");
	time.total = PMS_MAX(time.total, time.self);
	open_time_add(loader->profile, &loader->thread, row->node, time);
}

static void load_untimed(struct loader *loader, struct figures *figures, struct json_object *object)
{
	struct json_object_iter each;

	if (!object)
		return;
	json_object_object_foreachC(object, each)
		figures_add_untimed(figures, valid_text(loader->profile, each.key),
				    as_count(loader, each.val, "untimed"));
}

/* `time` is the row's raw sums. Where it has no draws, its timed calls stand in for them. */
static struct draws read_draws(struct loader *loader, struct json_object *row, uint64_t calls,
			       struct sums time)
{
	struct json_object *object = get_optional(loader, row, "draws", json_type_object);
	const struct process *process = loader->thread.process;
	struct draws draws = {.is_given = object != NULL};

	for (size_t i = 0; object && i < PMS_COUNT(draw_fields); i++)
		if (has(object, draw_fields[i].name))
			*draw_field(&draws, i) = get_count(loader, object, draw_fields[i].name);
	sums_correct(&time);
	if (!object && (process ? process_is_sampled(process) : loader->profile->is_sampled)) {
		draws = (struct draws){.from = calls,
				       .calls = time.measured + time.idle,
				       .self = time.self,
				       .total = time.total};
		draws.norm =
			draws.calls ? to_count((double)time.self / sqrt((double)draws.calls)) : 0;
	} else if (!draws.from) {
		draws.exact_self = time.self;
		draws.exact_total = time.total;
	}
	return draws;
}

static void add_to_share(struct loader *loader, struct callee *callee, const struct figures *row,
			 struct sums time)
{
	struct share model = {.callee = callee}, *share = TABLE_GET(loader->shares, model, callee);

	figures_add(&share->figures, row);
	for (size_t i = 0; i < PMS_COUNT(sum_fields); i++)
		add_count(sum_field(&share->time, i), *sum_field(&time, i));
	if (share->last_thread != loader->thread_number)
		share->thread_time += loader->thread_time;
	share->last_thread = loader->thread_number;
}

/* Returns the sums of time. */
static struct sums load_events(struct loader *loader, struct figures *figures,
			       struct callee *callee, struct json_object *events)
{
	struct sums time = {0};

	for (size_t i = 0; i < loader->event_count; i++) {
		int event = loader->events[i];
		struct json_object *value;
		struct sums sums;

		if (!json_object_object_get_ex(events, loader->profile->events[event].name, &value))
			continue;
		sums = read_sums(loader, value);
		figures_add_sums(figures, event, sums);
		if (!figures_add_sums(&callee->all, event, sums))
			reject(loader, "events");
		if (event == loader->time)
			time = sums;
	}
	return time;
}

static void load_row(struct loader *loader, struct row *row, struct json_object *object)
{
	struct json_object *events = get(loader, object, "events", json_type_object);
	struct callee *callee = get_callee(loader, object);
	struct figures counts = {.calls = get_count(loader, object, "calls")};
	struct sums time;

	if (!add_count(&callee->all.calls, counts.calls))
		reject(loader, "calls");
	counts.open = get_count(loader, object, "open");
	time = load_events(loader, &row->figures, callee, events);
	counts.draws = read_draws(loader, object, counts.calls, time);
	figures_add(&row->figures, &counts);
	add_to_share(loader, callee, &counts, time);
	load_open_time(loader, row, get_optional(loader, object, "open_time", json_type_object));
	load_untimed(loader, &row->figures,
		     get_optional(loader, object, "untimed", json_type_object));
	load_detail(loader, &row->figures, object);
}

static const struct node *extend_path(struct loader *loader, const struct node *node,
				      struct json_object *object)
{
	struct json_object *through = get_optional(loader, object, "through", json_type_array);
	struct callee *callee = get_callee(loader, object);
	struct profile *profile = loader->profile;

	for (size_t i = 0; i < length_of(through); i++) {
		struct function frame = {0};

		frame.name = as_text(loader, json_object_array_get_idx(through, i), "through");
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

	if (!has(place->object, "parent"))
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

static void load_rows(struct loader *loader, struct thread *thread, struct json_object *rows)
{
	size_t count = length_of(rows);
	struct place *places = checked(calloc(count + 1, sizeof(*places)));
	struct named_place *named = NULL;

	for (size_t i = 0; i < count; i++) {
		struct named_place model = {.place = &places[i]};

		places[i].object = json_object_array_get_idx(rows, i);
		if (!has(places[i].object, "id"))
			continue;
		model.id = get_count(loader, places[i].object, "id");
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
			       struct json_object *events)
{
	loader->thread_time = 0;
	for (size_t i = 0; i < loader->event_count; i++) {
		const char *name = loader->profile->events[loader->events[i]].name;
		struct json_object *object = get_optional(loader, events, name, json_type_object);
		struct thread_total total = {.measured = true,
					     .lacks_outside = !has(object, "outside")};

		if (!object)
			continue;
		total.total = get_count(loader, object, "total");
		total.covered = get_count(loader, object, "covered");
		total.outside = total.lacks_outside ? 0 : get_count(loader, object, "outside");
		thread_add_total(thread, loader->events[i], &total);
		if (loader->events[i] == loader->time)
			loader->thread_time = (double)total.total;
	}
}

void load_thread(struct loader *loader, struct json_object *object)
{
	struct thread model = {.tid = get_count(loader, object, "tid")}, *thread;
	uint64_t count = get_count(loader, object, "count");

	model.name = get_text(loader, object, "name");
	model.state = get_text(loader, object, "state");
	if (!loader->is_merged || has(object, "process"))
		model.process = get_process(loader, object, "process");
	thread = profile_thread(loader->profile, model);
	add_count(&thread->count, count);
	add_count(&loader->profile->thread_count, count);
	loader->thread = model;
	loader->thread_number++;
	load_thread_totals(loader, thread, get_optional(loader, object, "whole", json_type_object));
	if (!loader->thread_time) {
		model.count = count;
		loader->thread_time = thread_time(&model, loader->time);
	}
	load_rows(loader, thread, get(loader, object, "rows", json_type_array));
}
