#include "model/load.h"

#include "model/estimate.h"
#include "model/json_file.h"
#include "model/loader.h"
#include "model/open_time.h"
#include "model/sampling_file.h"
#include "segment/report.h"
#include "tool.h"

static void each(struct loader *loader, struct json_object *array,
		 void (*load)(struct loader *, struct json_object *))
{
	for (size_t i = 0; i < length_of(array) && !loader->bad_field; i++)
		load(loader, json_object_array_get_idx(array, i));
}

static void load_note(struct loader *loader, struct json_object *note)
{
	profile_add_note(loader->profile, as_text(loader, note, "notes"));
}

static void load_pattern(struct loader *loader, struct json_object *object)
{
	struct pattern pattern = {.text = get_text(loader, object, "pattern")};

	pattern.advice = get_text(loader, object, "advice");
	pattern.matched = get_bool(loader, object, "matched");
	TABLE_GET(loader->profile->patterns, pattern, text)->matched |= pattern.matched;
}

static void load_event(struct loader *loader, struct json_object *object)
{
	struct event event = {.name = get_text(loader, object, "name")};
	int index;

	event.in_nanoseconds = strcmp(get_text(loader, object, "unit"), "ns") == 0;
	event.reason = get_text(loader, object, "reason");
	if (get_bool(loader, object, "supported"))
		event.source = get_text(loader, object, "source");
	event.is_system = event.source && strcmp(event.source, "system") == 0;
	if (has(object, "uncalibrated"))
		event.is_uncalibrated =
			get_bool(loader, object, "uncalibrated") && event_is_in_rows(&event);
	index = profile_add_event(loader->profile, &event);
	for (size_t i = 0; i < loader->event_count; i++)
		if (loader->events[i] == index)
			index = -1;
	if (index < 0)
		reject(loader, "events");
	else if (event_is_in_rows(&event))
		loader->events[loader->event_count++] = index;
}

static void load_metric(struct loader *loader, struct json_object *object)
{
	struct metric metric = {.name = get_text(loader, object, "name")};

	metric.unit = get_text(loader, object, "unit");
	metric.formula = get_text(loader, object, "formula");
	metric.bundle = get_text(loader, object, "bundle");
	metric.help = get_text(loader, object, "help");
	TABLE_GET(loader->profile->metrics, metric, formula);
}

static void load_unit(struct loader *loader, struct json_object *object)
{
	struct unit model = {.process = get_process(loader, object, "process")}, *unit;
	uint64_t values[PROFILE_EVENTS_MAX], time = get_count(loader, object, "time");
	size_t count = loader->profile->event_count;

	model.name = get_text(loader, object, "name");
	get_values(loader, object, values);
	unit = TABLE_GET(loader->profile->units, model, name);
	if (unit->values) {
		reject(loader, "system");
		return;
	}
	unit->time = time;
	unit->value_count = count;
	unit->values = memcpy(checked(calloc(count + 1, sizeof(*values))), values,
			      count * sizeof(*values));
}

static const struct module *read_module(struct loader *loader, struct json_object *object)
{
	struct module module = {.name = get_text(loader, object, "name")};

	module.path = get_text(loader, object, "path");
	module.build_id = get_text(loader, object, "build_id");
	module.id = HASH_COUNT(loader->profile->modules);
	return TABLE_GET(loader->profile->modules, module, build_id);
}

/* Static functions of different files can share a name, and are still different functions. */
struct namesakes {
	UT_hash_handle hh;
	const char *symbol, *address; /* the entry with no address counts the others */
	uint64_t module;

	uint64_t count;
};

/* The times of one process add up, over its reports and the hooks that have replaced each other. */
static void add_hooked_time(struct loader *loader, struct function *function,
			    struct json_object *object)
{
	const struct process *process =
		loader->is_merged || loader->bad_field ? NULL : loader->processes[0];
	const struct process *last = function->hooked.process;

	if (!has(object, "hooked_for"))
		return;
	if (!process || !last || last->pid != process->pid || last->origin_ns != process->origin_ns)
		function->hooked.in_process = 0;
	add_count(&function->hooked.in_process, get_count(loader, object, "hooked_for"));
	function->hooked.process = process;
	function->hooked.longest = PMS_MAX(function->hooked.longest, function->hooked.in_process);
	function->hooked.is_known = true;
}

/* A function that is hooked again, with other options, is listed again at the same address. */
static uint64_t ordinal_of(struct namesakes **namesakes, struct namesakes same, const char *address)
{
	struct namesakes *all = TABLE_GET(*namesakes, same, module), *one;

	same.address = address;
	one = TABLE_GET(*namesakes, same, module);
	if (!one->count)
		one->count = ++all->count;
	return one->count - 1;
}

static void load_hook(struct loader *loader, struct json_object *object,
		      struct json_object *modules, struct namesakes **namesakes)
{
	struct namesakes same = {.module = get_count(loader, object, "module")};
	struct function model = {.name = get_text(loader, object, "name")}, *function;
	struct hook hook = {.method = get_text(loader, object, "method")};

	if (get_count(loader, object, "id") != loader->hook_count)
		reject(loader, "id");
	if (same.module >= length_of(modules)) {
		reject(loader, "module");
		return;
	}
	model.symbol = same.symbol = get_text(loader, object, "symbol");
	model.address = get_text(loader, object, "address");
	model.file = read_module(loader, json_object_array_get_idx(modules, same.module));
	model.module = model.file->name;
	model.ordinal = loader->is_merged ? (uint32_t)get_count(loader, object, "twin")
					  : ordinal_of(namesakes, same, model.address);
	model.hook = HASH_COUNT(loader->profile->hooks);
	model.has_items = get_bool(loader, object, "items");
	function = TABLE_GET(loader->profile->functions, model, has_items);
	add_hooked_time(loader, function, object);
	function->is_entry_only |= strcmp(hook.method, "entry-only") == 0;
	function->is_rebuilt |= function->file->build_id != model.file->build_id;
	hook.function = loader->hooks[loader->hook_count++] = function;
	hook.reason = get_text(loader, object, "reason");
	profile_add_hook(loader->profile, hook);
}

static void load_hooks(struct loader *loader, struct json_object *report)
{
	struct json_object *modules = get(loader, report, "modules", json_type_array);
	struct json_object *hooks = get(loader, report, "hooks", json_type_array);
	struct namesakes *namesakes = NULL;

	loader->hooks = checked(calloc(length_of(hooks) + 1, sizeof(void *)));
	for (size_t i = 0; i < length_of(hooks) && !loader->bad_field; i++)
		load_hook(loader, json_object_array_get_idx(hooks, i), modules, &namesakes);
	FREE_TABLE(namesakes, (void)0);
}

static void load_process(struct loader *loader, struct json_object *object)
{
	struct process process = {0};

	for (size_t i = 0; i < PMS_COUNT(process_fields); i++) {
		const struct process_field *field = &process_fields[i];
		bool given = field->is_required || has(object, field->name);
		void *to = (char *)&process + field->offset;

		if (field->is_text)
			*(const char **)to =
				given ? get_text(loader, object, field->name)
				      : profile_text(loader->profile, field->otherwise);
		else if (given)
			*(uint64_t *)to = get_count(loader, object, field->name);
	}
	loader->processes[loader->process_count] = profile_add_process(loader->profile, process);
	open_time_begin(loader->profile, loader->processes[loader->process_count++]);
}

static void load_command(struct loader *loader, struct json_object *words)
{
	struct profile *profile = loader->profile;

	free(profile->command);
	profile->command_count = length_of(words);
	profile->command = checked(calloc(profile->command_count + 1, sizeof(char *)));
	for (size_t i = 0; i < profile->command_count; i++)
		profile->command[i] =
			as_text(loader, json_object_array_get_idx(words, i), "command");
}

static void load_processes(struct loader *loader, struct json_object *report)
{
	struct json_object *merged = get_optional(loader, report, "processes", json_type_array);
	const struct process *longest = loader->profile->longest;

	loader->is_merged = merged != NULL;
	loader->processes = checked(calloc(length_of(merged) + 1, sizeof(void *)));
	if (merged)
		each(loader, merged, load_process);
	else
		load_process(loader, report);
	if (!loader->process_count)
		reject(loader, "processes");
	if (loader->profile->longest != longest)
		load_command(loader, get_optional(loader, report, "command", json_type_array));
}

static void load_spread(struct loader *loader, struct json_object *object)
{
	struct spread spread = {.count = get_count(loader, object, "count")};
	struct callee *callee = get_callee(loader, object);

	spread.least = get_count(loader, object, "least");
	spread.most = get_count(loader, object, "most");
	spread.sum = get_count(loader, object, "sum");
	spread.slowest = get_process(loader, object, "slowest");
	if (!spread.count)
		reject(loader, "count");
	if (!loader->bad_field)
		spread_add(&callee->spread, &spread);
}

static void make_spreads(const struct loader *loader)
{
	const struct process *process = loader->processes[0];
	bool is_sampled = process_is_sampled(process);

	TABLE_EACH(loader->shares, share) {
		double read = (double)share->time.measured + (double)share->time.idle;
		struct timing timing;
		uint64_t self;

		if (!share->time.measured)
			continue;
		sums_correct(&share->time);
		if (share->figures.draws.is_given)
			timing = estimate_from_draws(&share->figures, share->time,
						     share->thread_time, false);
		else
			timing = estimate_by_scaling(
				share->time, is_sampled ? (double)share->figures.calls / read : 1);
		self = to_count(timing.self);
		spread_add(&share->callee->spread, &(struct spread){1, self, self, self, process});
	}
}

static void load_parts(struct loader *loader, struct json_object *report)
{
	load_processes(loader, report);
	each(loader, get(loader, report, "notes", json_type_array), load_note);
	each(loader, get(loader, report, "events", json_type_array), load_event);
	loader->time = profile_find_event(loader->profile, "time");
	each(loader, get_optional(loader, report, "metrics", json_type_array), load_metric);
	each(loader, get_optional(loader, report, "system", json_type_array), load_unit);
	each(loader, get(loader, report, "patterns", json_type_array), load_pattern);
	sampling_load(loader, report);
	load_hooks(loader, report);
	each(loader, get(loader, report, "threads", json_type_array), load_thread);
	if (!loader->bad_field)
		load_traces(loader, report);
	if (loader->is_merged)
		each(loader, get(loader, report, "spreads", json_type_array), load_spread);
	else
		make_spreads(loader);
}

static bool is_known_format(struct loader *loader, struct json_object *report, const char *name)
{
	uint64_t version;

	if (strcmp(get_text(loader, report, "format"), PMS_REPORT_FORMAT) != 0) {
		complain("%s: it is JSON, but not a pmshim report; give a pmshim.*.json file",
			 name);
		return false;
	}
	version = get_count(loader, report, "version");
	if (!version)
		reject(loader, "version");
	if (version > PMS_REPORT_VERSION)
		complain(
			"%s: it has format version %lu, and this pmshim reads up to %d; upgrade pmshim",
			name, version, PMS_REPORT_VERSION);
	return version <= PMS_REPORT_VERSION;
}

bool load_json(struct profile *profile, struct json_object *report, const char *name)
{
	struct loader loader = {.profile = profile};

	if (!is_known_format(&loader, report, name))
		return false;
	load_parts(&loader, report);
	if (loader.bad_field)
		complain(
			"%s: the report is damaged: \"%s\" is missing or out of range; repeat the run",
			name, loader.bad_field);
	FREE_TABLE(loader.shares, (void)0);
	free(loader.hooks);
	free(loader.processes);
	return !loader.bad_field;
}

bool load_descriptor(struct profile *profile, int fd, const char *name)
{
	struct json_object *report = json_file_read_open(fd, name);
	bool loaded = report && load_json(profile, report, name);

	json_object_put(report);
	return loaded;
}
