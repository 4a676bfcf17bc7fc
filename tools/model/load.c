#include "model/load.h"

#include "common/report.h"
#include "model/json_file.h"
#include "tool.h"

struct known_hook {
	struct function function;
	bool has_items;
};

/* The getters give zeros for a bad field, and remember the first. */
struct loader {
	struct profile *profile;
	const char *bad_field;
	uint64_t pid;
	struct {
		const char *name;
		int index;
	} events[PROFILE_EVENTS_MAX];
	size_t event_count;
	struct known_hook *hooks;
	size_t hook_count;
};

static void reject(struct loader *loader, const char *field)
{
	if (!loader->bad_field)
		loader->bad_field = field;
}

static struct json_object *get(struct loader *loader, struct json_object *object, const char *key,
			       enum json_type type)
{
	struct json_object *value = NULL;

	if (json_object_object_get_ex(object, key, &value) && json_object_is_type(value, type))
		return value;
	reject(loader, key);
	return NULL;
}

static uint64_t get_count(struct loader *loader, struct json_object *object, const char *key)
{
	struct json_object *value = get(loader, object, key, json_type_int);

	if (json_object_get_int64(value) < 0)
		reject(loader, key);
	return json_object_get_uint64(value);
}

static uint64_t get_optional(struct loader *loader, struct json_object *object, const char *key)
{
	return json_object_object_get_ex(object, key, NULL) ? get_count(loader, object, key) : 0;
}

static const char *get_text(struct loader *loader, struct json_object *object, const char *key)
{
	struct json_object *value = get(loader, object, key, json_type_string);

	return profile_text(loader->profile, value ? json_object_get_string(value) : "");
}

static bool get_bool(struct loader *loader, struct json_object *object, const char *key)
{
	return json_object_get_boolean(get(loader, object, key, json_type_boolean));
}

static size_t length_of(struct json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}

static void each(struct loader *loader, struct json_object *object, const char *key,
		 void (*load)(struct loader *, struct json_object *))
{
	struct json_object *array = get(loader, object, key, json_type_array);

	for (size_t i = 0; i < length_of(array) && !loader->bad_field; i++)
		load(loader, json_object_array_get_idx(array, i));
}

static void load_note(struct loader *loader, struct json_object *note)
{
	if (json_object_is_type(note, json_type_string))
		profile_add_note(loader->profile, json_object_get_string(note));
	else
		reject(loader, "notes");
}

static void load_pattern(struct loader *loader, struct json_object *object)
{
	struct pattern pattern = {.text = get_text(loader, object, "pattern")};

	pattern.advice = get_text(loader, object, "advice");
	pattern.matched = get_bool(loader, object, "matched");
	profile_add_pattern(loader->profile, &pattern);
}

static void load_event(struct loader *loader, struct json_object *object)
{
	struct event event = {.name = get_text(loader, object, "name")};
	int index;

	event.in_nanoseconds = strcmp(get_text(loader, object, "unit"), "ns") == 0;
	event.reason = get_text(loader, object, "reason");
	if (get_bool(loader, object, "supported"))
		event.source = get_text(loader, object, "source");
	index = profile_add_event(loader->profile, &event);
	for (size_t i = 0; i < loader->event_count; i++)
		if (loader->events[i].index == index)
			index = -1;
	if (index < 0) {
		reject(loader, "events");
	} else if (event.source) {
		loader->events[loader->event_count].name = event.name;
		loader->events[loader->event_count++].index = index;
	}
}

/* Static functions of different files can share a name, and are still different functions. */
static void number_twins(struct known_hook *hooks, struct json_object *array, size_t count)
{
	struct seen {
		struct {
			const char *symbol;
			int64_t module;
		} key;
		unsigned count;
		UT_hash_handle hh;
	} *all = checked(calloc(count + 1, sizeof(*all))), *table = NULL, *first;

	for (size_t i = 0; i < count; i++) {
		all[i].key.symbol = hooks[i].function.symbol;
		all[i].key.module = json_object_get_int64(
			json_object_object_get(json_object_array_get_idx(array, i), "module"));
		HASH_FIND(hh, table, &all[i].key, sizeof(all[i].key), first);
		if (first)
			hooks[i].function.twin = ++first->count;
		else
			HASH_ADD(hh, table, key, sizeof(all[i].key), &all[i]);
	}
	HASH_CLEAR(hh, table);
	free(all);
}

static struct known_hook read_hook(struct loader *loader, struct json_object *object,
				   struct json_object *modules)
{
	uint64_t module = get_count(loader, object, "module");
	struct known_hook hook = {.function.name = get_text(loader, object, "name")};

	hook.function.symbol = get_text(loader, object, "symbol");
	hook.function.address = get_text(loader, object, "address");
	hook.has_items = get_bool(loader, object, "items");
	if (module < length_of(modules))
		hook.function.module =
			get_text(loader, json_object_array_get_idx(modules, module), "name");
	else
		reject(loader, "module");
	return hook;
}

static void load_hooks(struct loader *loader, struct json_object *report)
{
	struct json_object *modules = get(loader, report, "modules", json_type_array);
	struct json_object *array = get(loader, report, "hooks", json_type_array);

	loader->hook_count = length_of(array);
	loader->hooks = checked(calloc(loader->hook_count + 1, sizeof(*loader->hooks)));
	for (size_t i = 0; i < loader->hook_count; i++)
		loader->hooks[i] = read_hook(loader, json_object_array_get_idx(array, i), modules);
	number_twins(loader->hooks, array, loader->hook_count);

	for (size_t i = 0; i < loader->hook_count && !loader->bad_field; i++) {
		struct json_object *object = json_object_array_get_idx(array, i);
		struct hook hook = {.function = loader->hooks[i].function};

		if (get_count(loader, object, "id") != i)
			reject(loader, "id");
		hook.method = get_text(loader, object, "method");
		hook.reason = get_text(loader, object, "reason");
		profile_add_hook(loader->profile, &hook);
	}
}

static void load_sums(struct loader *loader, struct row *row, struct json_object *events)
{
	for (size_t i = 0; i < loader->event_count; i++) {
		struct json_object *object;
		struct sums sums = {0};

		if (!json_object_object_get_ex(events, loader->events[i].name, &object))
			continue;
		sums.measured = get_count(loader, object, "measured");
		sums.outer = get_count(loader, object, "outer");
		sums.items = get_count(loader, object, "items");
		sums.total = get_count(loader, object, "total");
		sums.self = get_count(loader, object, "self");
		sums.idle = get_count(loader, object, "idle");
		sums.idle_total = get_count(loader, object, "idle_total");
		if (!loader->profile->raw) {
			sums.total_probe = get_optional(loader, object, "total_probe");
			sums.self_probe = get_optional(loader, object, "self_probe");
			sums.idle_probe = get_optional(loader, object, "idle_probe");
		}
		if (!row_add_sums(row, loader->events[i].index, &sums))
			reject(loader, "events");
	}
}

static void load_row(struct loader *loader, struct json_object *object, const struct thread *thread)
{
	uint64_t hook = get_count(loader, object, "hook");
	struct row model = {0}, *row;

	if (hook >= loader->hook_count) {
		reject(loader, "hook");
		return;
	}
	model.function = loader->hooks[hook].function;
	model.has_items = loader->hooks[hook].has_items;
	if (loader->profile->by_thread)
		model.thread = *thread;
	if (json_object_object_get_ex(object, "key", NULL)) {
		char *name;

		model.key = get_text(loader, object, "key");
		name = format_text("%s:%s", model.function.name, model.key);
		model.function.name = profile_text(loader->profile, name);
		free(name);
	}
	row = profile_row(loader->profile, &model);
	if (__builtin_add_overflow(row->calls, get_count(loader, object, "calls"), &row->calls))
		reject(loader, "calls");
	row->open += get_count(loader, object, "open");
	load_sums(loader, row, get(loader, object, "events", json_type_object));
}

static void load_thread(struct loader *loader, struct json_object *object)
{
	struct json_object *rows = get(loader, object, "rows", json_type_array);
	struct thread thread = {.pid = loader->pid, .tid = get_count(loader, object, "tid")};

	thread.count = get_count(loader, object, "count");
	thread.name = get_text(loader, object, "name");
	loader->profile->thread_count += thread.count;
	for (size_t i = 0; i < length_of(rows) && !loader->bad_field; i++)
		load_row(loader, json_object_array_get_idx(rows, i), &thread);
}

static void load_process(struct loader *loader, struct json_object *report)
{
	struct profile *profile = loader->profile;
	uint64_t duration = get_count(loader, report, "duration_ns");

	loader->pid = get_count(loader, report, "pid");
	if (profile->report_count++ && duration <= profile->duration_ns)
		return;
	profile->pid = loader->pid;
	profile->duration_ns = duration;
	profile->program = get_text(loader, report, "program");
	profile->cpu = get_text(loader, report, "cpu");
	profile->ending = get_text(loader, report, "ending");
}

static bool load_object(struct loader *loader, struct json_object *report, const char *path)
{
	uint64_t version;

	if (strcmp(get_text(loader, report, "format"), PMS_REPORT_FORMAT) != 0) {
		complain("%s: it is JSON, but not a pmshim report; give a pmshim.*.json file",
			 path);
		return false;
	}
	version = get_count(loader, report, "version");
	if (version > PMS_REPORT_VERSION) {
		complain("%s: it has format version %lu, and this pmshim reads up to %d; upgrade "
			 "pmshim",
			 path, version, PMS_REPORT_VERSION);
		return false;
	}
	if (!version)
		reject(loader, "version");
	load_process(loader, report);
	each(loader, report, "notes", load_note);
	each(loader, report, "events", load_event);
	each(loader, report, "patterns", load_pattern);
	load_hooks(loader, report);
	each(loader, report, "threads", load_thread);
	if (loader->bad_field)
		complain("%s: the report is damaged: \"%s\" is missing or out of range; repeat the "
			 "run",
			 path, loader->bad_field);
	return !loader->bad_field;
}

bool load_report(struct profile *profile, const char *path)
{
	struct json_object *report = json_file_read(path);
	struct loader loader = {.profile = profile};
	bool loaded = report && load_object(&loader, report, path);

	free(loader.hooks);
	json_object_put(report);
	return loaded;
}
