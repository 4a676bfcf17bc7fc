#include "model/profile.h"

#include "tool.h"

/* Strings are compared as pointers, and the padding of these is zeroed. */
struct row_key {
	const char *name, *symbol, *module, *thread_name;
	uint64_t twin, pid, tid;
};

struct hook_key {
	const char *name, *symbol, *module, *method, *reason;
	uint64_t twin;
};

static void *copy_of(const void *data, size_t size)
{
	return memcpy(checked(malloc(size)), data, size);
}

static struct text *intern(struct profile *profile, const char *bytes)
{
	size_t length = strlen(bytes);
	struct text *text;

	HASH_FIND(hh, profile->texts, bytes, length, text);
	if (!text) {
		text = checked(calloc(1, sizeof(*text) + length + 1));
		memcpy(text->bytes, bytes, length + 1);
		HASH_ADD_KEYPTR(hh, profile->texts, text->bytes, length, text);
	}
	return text;
}

const char *profile_text(struct profile *profile, const char *text)
{
	return intern(profile, text)->bytes;
}

void profile_add_note(struct profile *profile, const char *note)
{
	intern(profile, note)->is_note = true;
}

int profile_add_event(struct profile *profile, const struct event *event)
{
	size_t index = 0;

	while (index < profile->event_count && profile->events[index].name != event->name)
		index++;
	if (index == PROFILE_EVENTS_MAX)
		return -1;
	if (index == profile->event_count)
		profile->events[profile->event_count++] = *event;
	else if (!profile->events[index].source && event->source)
		profile->events[index] = *event;
	return (int)index;
}

void profile_add_hook(struct profile *profile, const struct hook *hook)
{
	const struct function *function = &hook->function;
	struct hook_key key = {function->name, function->symbol, function->module,
			       hook->method,   hook->reason,	 function->twin};
	struct hook *known;

	/* NOLINTNEXTLINE(clang-analyzer-core.Undefined*): the key has no padding. */
	HASH_FIND(hh, profile->hooks, &key, sizeof(key), known);
	if (!known) {
		void *lasting_key = copy_of(&key, sizeof(key));

		known = copy_of(hook, sizeof(*hook));
		HASH_ADD_KEYPTR(hh, profile->hooks, lasting_key, sizeof(key), known);
	}
}

void profile_add_pattern(struct profile *profile, const struct pattern *pattern)
{
	struct pattern *known;

	HASH_FIND_PTR(profile->patterns, &pattern->text, known);
	if (!known) {
		known = copy_of(pattern, sizeof(*pattern));
		HASH_ADD_PTR(profile->patterns, text, known);
	}
	known->matched |= pattern->matched;
}

struct row *profile_row(struct profile *profile, const struct row *model)
{
	const struct function *function = &model->function;
	struct row_key key = {function->name,	  function->symbol, function->module,
			      model->thread.name, function->twin,   model->thread.pid,
			      model->thread.tid};
	struct row *row;

	/* NOLINTNEXTLINE(clang-analyzer-core.Undefined*): the key has no padding. */
	HASH_FIND(hh, profile->rows, &key, sizeof(key), row);
	if (!row) {
		void *lasting_key = copy_of(&key, sizeof(key));

		row = copy_of(model, sizeof(*model));
		HASH_ADD_KEYPTR(hh, profile->rows, lasting_key, sizeof(key), row);
	}
	row->has_items |= model->has_items;
	return row;
}

bool row_add_sums(struct row *row, size_t event, const struct sums *sums)
{
	struct sums *to;

	if (event >= row->sum_count) {
		row->sums = checked(reallocarray(row->sums, event + 1, sizeof(*to)));
		while (row->sum_count <= event)
			row->sums[row->sum_count++] = (struct sums){0};
	}
	to = &row->sums[event];
#define OVERFLOWS(field) __builtin_add_overflow(to->field, sums->field, &to->field)
	return !(OVERFLOWS(measured) || OVERFLOWS(outer) || OVERFLOWS(total) || OVERFLOWS(self) ||
		 OVERFLOWS(items) || OVERFLOWS(idle) || OVERFLOWS(idle_total) ||
		 OVERFLOWS(total_probe) || OVERFLOWS(self_probe) || OVERFLOWS(idle_probe));
}

struct sums row_sums(const struct row *row, size_t event)
{
	struct sums sums = event < row->sum_count ? row->sums[event] : (struct sums){0};

	sums.total -= PMS_MIN(sums.total, sums.total_probe);
	sums.self -= PMS_MIN(sums.self, sums.self_probe);
	sums.idle_total -= PMS_MIN(sums.idle_total, sums.idle_probe);
	return sums;
}

int profile_find_event(const struct profile *profile, const char *name)
{
	size_t length = strlen(name);

	for (size_t i = 0; i < profile->event_count; i++) {
		const struct event *event = &profile->events[i];

		if (event->source && strncmp(event->name, name, length) == 0 &&
		    (!event->name[length] || strcmp(event->name + length, ":u") == 0))
			return (int)i;
	}
	return -1;
}

static int ascending(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_threads(const struct thread *a, const struct thread *b)
{
	if (a->pid != b->pid || a->tid != b->tid)
		return a->pid != b->pid ? ascending(a->pid, b->pid) : ascending(a->tid, b->tid);
	return a->name == b->name ? 0 : strcmp(a->name, b->name);
}

bool same_thread(const struct row *a, const struct row *b)
{
	return compare_threads(&a->thread, &b->thread) == 0;
}

static int compare_rows(const struct row *a, const struct row *b, int time)
{
	int order = compare_threads(&a->thread, &b->thread);

	if (!order && time >= 0)
		order = ascending(row_sums(b, time).self, row_sums(a, time).self);
	if (!order)
		order = ascending(b->calls, a->calls);
	return order ? order : strcmp(a->function.name, b->function.name);
}

void profile_sort(struct profile *profile)
{
	int time = profile_find_event(profile, "time");

#define COMPARE(a, b) compare_rows(a, b, time)
	HASH_SORT(profile->rows, COMPARE);
}

void profile_free(struct profile *profile)
{
	FREE_TABLE(profile->rows, (free((void *)element->hh.key), free(element->sums)));
	FREE_TABLE(profile->hooks, free((void *)element->hh.key));
	FREE_TABLE(profile->patterns, (void)0);
	FREE_TABLE(profile->texts, (void)0);
}
