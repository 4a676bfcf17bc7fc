#include "model/load.h"

#include "counters/valgrind.h"
#include "model/json_file.h"
#include "model/loader.h"
#include "model/sampling_file.h"
#include "model/snapshots.h"
#include "model/spread.h"
#include "segment/report.h"
#include "tool.h"

static void each(struct loader *loader, const struct json *array,
		 void (*load)(struct loader *, const struct json *))
{
	JSON_EACH(array, item)
		if (!loader->bad_field)
			load(loader, item);
}

static void load_note(struct loader *loader, const struct json *note)
{
	profile_add_note(loader->profile, as_text(loader, note, "notes"));
}

static void load_pattern(struct loader *loader, const struct json *object)
{
	struct pattern pattern = {.text = get_text(loader, object, "pattern")};

	pattern.advice = get_text(loader, object, "advice");
	pattern.matched = get_bool(loader, object, "matched");
	TABLE_GET(loader->profile->patterns, pattern, text)->matched |= pattern.matched;
}

static void load_event(struct loader *loader, const struct json *object)
{
	struct event event = {.name = get_text(loader, object, "name")};
	int index;

	event.in_nanoseconds = strcmp(get_text(loader, object, "unit"), "ns") == 0;
	event.reason = get_text(loader, object, "reason");
	if (get_bool(loader, object, "supported"))
		event.source = get_text(loader, object, "source");
	event.is_system = event.source && strcmp(event.source, "system") == 0;
	if (member(loader, object, "uncalibrated"))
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

static void load_metric(struct loader *loader, const struct json *object)
{
	struct metric metric = {.name = get_text(loader, object, "name")};

	metric.unit = get_text(loader, object, "unit");
	metric.formula = get_text(loader, object, "formula");
	metric.bundle = get_text(loader, object, "bundle");
	metric.help = get_text(loader, object, "help");
	TABLE_GET(loader->profile->metrics, metric, formula);
}

static void load_unit(struct loader *loader, const struct json *object)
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

static const struct module *read_module(struct loader *loader, const struct json *object)
{
	struct module module = {.name = get_text(loader, object, "name")};

	module.path = get_text(loader, object, "path");
	module.build_id = get_text(loader, object, "build_id");
	module.id = HASH_COUNT(loader->profile->modules);
	return TABLE_GET(loader->profile->modules, module, build_id);
}

/* Numbers a module's functions of one symbol: static ones of different files can share it. */
struct symbol_count {
	UT_hash_handle hh;
	const char *symbol, *address; /* the entry with no address counts the others */
	uint64_t module;

	uint64_t count;
};

/* What loading one report's hooks needs. A large program has tens of thousands. */
struct hook_list {
	struct listed_module {
		const struct json *object;
		const struct module *module; /* NULL until a hook names it */
	} * modules;
	size_t module_count;
	struct symbol_count *namesakes;
	/* How many symbols have each hash, up to 2. One that is alone has no namesakes. */
	uint8_t *tallies;
	size_t tally_count;
};

static uint8_t *tally_of(const struct hook_list *list, const char *symbol)
{
	return &list->tallies[pms_hash((uintptr_t)symbol) % list->tally_count];
}

/* Reports of one program list its functions in the same order. */
static struct function *function_like(struct loader *loader, struct function model)
{
	struct function *next =
		loader->hook_count ? loader->hooks[loader->hook_count - 1]->hh.next : NULL;

	if (next && memcmp(&next->hh + 1, &model.hh + 1, KEY_SIZE(model, has_items)) == 0)
		return next;
	return TABLE_GET(loader->profile->functions, model, has_items);
}

/* The times of one process add up, over its reports and the hooks that have replaced each other. */
static void add_hooked_time(struct loader *loader, struct function *function,
			    const struct json *object)
{
	const struct process *process =
		loader->is_merged || loader->bad_field ? NULL : loader->processes[0];
	const struct process *last = function->hooked.process;

	if (!member(loader, object, "hooked_for"))
		return;
	if (!process || !last || last->pid != process->pid || last->origin_ns != process->origin_ns)
		function->hooked.in_process = 0;
	add_count(&function->hooked.in_process, get_count(loader, object, "hooked_for"));
	function->hooked.process = process;
	function->hooked.longest = PMS_MAX(function->hooked.longest, function->hooked.in_process);
	function->hooked.is_known = true;
}

/* A function that is hooked again, with other options, is listed again at the same address. */
static uint64_t ordinal_of(struct symbol_count **namesakes, struct symbol_count same,
			   const char *address)
{
	struct symbol_count *all = TABLE_GET(*namesakes, same, module), *one;

	same.address = address;
	one = TABLE_GET(*namesakes, same, module);
	if (!one->count)
		one->count = ++all->count;
	return one->count - 1;
}

static void load_hook(struct loader *loader, const struct json *object, struct hook_list *list)
{
	struct symbol_count same = {.module = get_count(loader, object, "module")};
	struct function model = {.name = get_text(loader, object, "name")}, *function;
	struct hook hook = {.method = get_text(loader, object, "method")};

	if (get_count(loader, object, "id") != loader->hook_count)
		reject(loader, "id");
	if (same.module >= list->module_count) {
		reject(loader, "module");
		return;
	}
	model.symbol = same.symbol = get_text(loader, object, "symbol");
	model.address = get_text(loader, object, "address");
	if (!list->modules[same.module].module)
		list->modules[same.module].module =
			read_module(loader, list->modules[same.module].object);
	model.file = list->modules[same.module].module;
	model.module = model.file->name;
	if (loader->is_merged)
		model.ordinal = (uint32_t)get_count(loader, object, "twin");
	else if (*tally_of(list, model.symbol) > 1)
		model.ordinal = ordinal_of(&list->namesakes, same, model.address);
	model.hook = HASH_COUNT(loader->profile->hooks);
	model.has_items = get_bool(loader, object, "items");
	function = function_like(loader, model);
	add_hooked_time(loader, function, object);
	function->is_entry_only |= strcmp(hook.method, "entry-only") == 0;
	function->is_rebuilt |= function->file->build_id != model.file->build_id;
	hook.function = loader->hooks[loader->hook_count++] = function;
	hook.reason = get_text(loader, object, "reason");
	profile_add_hook(loader->profile, hook);
}

static void load_hooks(struct loader *loader, const struct json *report)
{
	const struct json *modules = get(loader, report, "modules", JSON_ARRAY);
	const struct json *hooks = get(loader, report, "hooks", JSON_ARRAY);
	struct hook_list list = {.tally_count = 16 * json_length(hooks) + 1};

	list.modules = checked(calloc(json_length(modules) + 1, sizeof(*list.modules)));
	JSON_EACH(modules, module)
		list.modules[list.module_count++].object = module;
	list.tallies = checked(calloc(list.tally_count, 1));
	JSON_EACH(hooks, hook) {
		uint8_t *tally = tally_of(&list, get_text(loader, hook, "symbol"));

		*tally += *tally < 2;
	}
	loader->hooks = checked(calloc(json_length(hooks) + 1, sizeof(void *)));
	JSON_EACH(hooks, hook)
		if (!loader->bad_field)
			load_hook(loader, hook, &list);
	free(list.modules);
	free(list.tallies);
	FREE_TABLE(list.namesakes, (void)0);
}

static void load_process(struct loader *loader, const struct json *object)
{
	struct process process = {0};

	for (size_t i = 0; i < PMS_COUNT(process_fields); i++) {
		const struct process_field *field = &process_fields[i];
		bool given = field->is_required || member(loader, object, field->name);
		void *to = (char *)&process + field->offset;

		if (field->is_text)
			*(const char **)to =
				given ? get_text(loader, object, field->name)
				      : profile_text(loader->profile, field->otherwise);
		else if (given)
			*(uint64_t *)to = get_count(loader, object, field->name);
	}
	loader->processes[loader->process_count] = profile_add_process(loader->profile, process);
	snapshots_begin(loader->profile, loader->processes[loader->process_count++]);
}

static void load_command(struct loader *loader, const struct json *words)
{
	struct profile *profile = loader->profile;
	size_t count = 0;

	free(profile->command);
	profile->command_count = json_length(words);
	profile->command = checked(calloc(profile->command_count + 1, sizeof(char *)));
	JSON_EACH(words, word)
		profile->command[count++] = as_text(loader, word, "command");
}

static void load_processes(struct loader *loader, const struct json *report)
{
	const struct json *merged = get_optional(loader, report, "processes", JSON_ARRAY);
	const struct process *longest = loader->profile->longest;

	loader->is_merged = merged != NULL;
	loader->processes = checked(calloc(json_length(merged) + 1, sizeof(void *)));
	if (merged)
		each(loader, merged, load_process);
	else
		load_process(loader, report);
	if (!loader->process_count)
		reject(loader, "processes");
	if (loader->profile->longest != longest)
		load_command(loader, get_optional(loader, report, "command", JSON_ARRAY));
}

/* Where a file has the threads of each process, its spreads are worked out again from those. */
static void load_spread(struct loader *loader, const struct json *object)
{
	struct spread spread = {.count = get_count(loader, object, "count")};
	struct callee *callee = get_callee(loader, object);

	spread.least = get_count(loader, object, "least");
	spread.most = get_count(loader, object, "most");
	spread.sum = get_count(loader, object, "sum");
	spread.slowest = get_process(loader, object, "slowest");
	if (!spread.count)
		reject(loader, "count");
	if (!loader->bad_field && loader->has_summed_threads)
		callee_add_spread(callee, &spread);
}

static void load_parts(struct loader *loader, const struct json *report)
{
	load_processes(loader, report);
	spread_fold_if_many(loader->profile);
	each(loader, get(loader, report, "notes", JSON_ARRAY), load_note);
	each(loader, get(loader, report, "events", JSON_ARRAY), load_event);
	loader->time = profile_clock(loader->profile);
	loader->samples = profile_samples(loader->profile);
	each(loader, get_optional(loader, report, "metrics", JSON_ARRAY), load_metric);
	each(loader, get_optional(loader, report, "system", JSON_ARRAY), load_unit);
	each(loader, get(loader, report, "patterns", JSON_ARRAY), load_pattern);
	sampling_load(loader, report);
	load_hooks(loader, report);
	each(loader, get(loader, report, "threads", JSON_ARRAY), load_thread);
	if (!loader->bad_field)
		load_traces(loader, report);
	if (loader->is_merged)
		each(loader, get(loader, report, "spreads", JSON_ARRAY), load_spread);
	check_sums(loader);
	spread_fold_if_many(loader->profile);
}

static bool is_known_format(struct loader *loader, const struct json *report, const char *name)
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

static bool has_source(struct loader *loader, const struct json *events, const char *source)
{
	JSON_EACH(events, event)
		if (strcmp(get_text(loader, event, "source"), source) == 0)
			return true;
	return false;
}

/* Valgrind's counts are never summed with time, or with a PMU's. */
static bool is_of_same_kind(struct loader *loader, const struct json *report, const char *name)
{
	struct profile *profile = loader->profile;
	const struct json *events = get_optional(loader, report, "events", JSON_ARRAY);
	bool by_valgrind = has_source(loader, events, PMS_VALGRIND_SOURCE);

	if (!events || !events->payload)
		return true;
	if (profile->event_count && profile->by_valgrind != by_valgrind) {
		complain(
			"%s: only some of the reports were counted by Valgrind, and the two kinds cannot be summed; report them apart",
			name);
		return false;
	}
	profile->by_valgrind = by_valgrind;
	profile->is_calibrated |= by_valgrind;
	return true;
}

static bool load_report(struct profile *profile, const struct document *document,
			const struct json *report, const char *name)
{
	struct loader loader = {.profile = profile,
				.document = document,
				.is_timeline = report != document_root(document)};

	if (!is_known_format(&loader, report, name) || !is_of_same_kind(&loader, report, name))
		return false;
	for (size_t i = 0; i < PMS_COUNT(sum_fields); i++)
		loader.sum_names[i] = document_name(document, sum_fields[i].name);
	load_parts(&loader, report);
	if (loader.bad_field)
		complain(
			"%s: the report is damaged: \"%s\" is missing or out of range; repeat the run",
			name, loader.bad_field);
	free(loader.hooks);
	free(loader.processes);
	return !loader.bad_field;
}

bool load_json(struct profile *profile, const struct document *document, const char *name)
{
	const struct json *report = document_root(document);
	const struct json *timeline = document_member(document, report, "timeline");

	if (!load_report(profile, document, report, name))
		return false;
	if (timeline && !profile->timeline) {
		profile->timeline = checked(calloc(1, sizeof(*profile)));
		*profile->timeline = (struct profile){.keeps_all_apart = true,
						      .keeps_snapshots_apart = true,
						      .has_spreads = true};
	}
	return !timeline || load_report(profile->timeline, document, timeline, name);
}

bool load_descriptor(struct profile *profile, int fd, const char *name)
{
	struct document *report = json_file_read_open(fd, name);
	bool loaded = report && load_json(profile, report, name);

	document_free(report);
	return loaded;
}
