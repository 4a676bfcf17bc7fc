#include "model/profile.h"

#include <math.h>
#include <strings.h>

#include "model/traces.h"
#include "tool.h"

#define TEXT(name) #name, offsetof(struct process, name), true
#define COUNT(name) #name, offsetof(struct process, name), false

/* pms_report_owner() expects pid and run to come first. */
const struct process_field process_fields[] = {
	{COUNT(pid), true, NULL},
	{TEXT(run), false, ""},
	{TEXT(program), true, ""},
	{COUNT(parent), false, NULL},
	{TEXT(host), false, ""},
	{TEXT(rank), false, ""},
	{COUNT(origin_ns), false, NULL},
	{COUNT(started_ns), false, NULL},
	{COUNT(duration_ns), true, NULL},
	{TEXT(ending), true, ""},
	{TEXT(kernel), false, ""},
	{TEXT(arch), false, ""},
	{TEXT(cpu), true, ""},
	{TEXT(bundle), false, ""},
	{TEXT(symbols), false, ""},
	{TEXT(sample), false, "1"},
	{TEXT(callgraph), false, "off"},
};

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
	profile->events[index].is_uncalibrated |= event->is_uncalibrated;
	return (int)index;
}

void thread_free(struct thread *thread)
{
	FREE_TABLE(thread->rows, figures_free(&element->figures));
	free(thread->totals);
}

static void fold_threads(struct profile *profile)
{
	struct thread *apart = profile->threads;

	profile->threads = NULL;
	profile->is_folded = true;
	TABLE_EACH(apart, thread) {
		struct thread *sum = profile_thread(profile, (struct thread){0});

		add_count(&sum->count, thread->count);
		for (size_t i = 0; i < thread->total_count; i++)
			thread_add_total(sum, i, &thread->totals[i]);
		TABLE_EACH(thread->rows, row)
			figures_add(&thread_row(sum, row->node)->figures, &row->figures);
	}
	FREE_TABLE(apart, thread_free(element));
}

const struct process *profile_add_process(struct profile *profile, struct process model)
{
	const struct process *process, *longest = profile->longest;

	model.id = HASH_COUNT(profile->processes);
	process = TABLE_GET(profile->processes, model, id);
	if (!longest || process->duration_ns > longest->duration_ns ||
	    (process->duration_ns == longest->duration_ns && process_compare(process, longest) < 0))
		profile->longest = process;
	profile->is_sampled |= process_is_sampled(process);
	profile->has_auto_sampling |= strcmp(process->sample, "auto") == 0;
	if (model.id == PROFILE_PROCESSES_APART && !profile->keeps_all_apart)
		fold_threads(profile);
	return process;
}

void profile_add_hook(struct profile *profile, struct hook hook)
{
	struct function *function = (struct function *)hook.function;

	function->is_inlined |= strcmp(hook.method, METHOD_INLINED) == 0;
	function->is_unnamed |= strcmp(hook.method, METHOD_UNNAMED) == 0;
	if (strcmp(hook.method, METHOD_UNHOOKED) == 0)
		function->is_too_hot = true;
	else if (!function->is_inlined && !function->is_unnamed &&
		 strcmp(hook.method, METHOD_SAMPLED) != 0 && strcmp(hook.method, "refused") != 0)
		function->was_hooked = true;
	else if (*hook.reason || function->is_unnamed)
		function->obstacle = hook.reason;
	TABLE_GET(profile->hooks, hook, reason);
}

struct callee *profile_callee(struct profile *profile, const struct function *function,
			      const char *key)
{
	struct callee model = {.function = function, .key = key};
	struct callee *callee = TABLE_GET(profile->callees, model, key);

	if (!callee->name) {
		char *name = format_text("%s%s%s", function->name, key ? ":" : "", key ? key : "");

		callee->name = profile_text(profile, name);
		free(name);
	}
	return callee;
}

const struct node *profile_node(struct profile *profile, const struct node *parent,
				const struct callee *callee)
{
	struct node model = {.parent = parent, .callee = callee, .id = HASH_COUNT(profile->nodes)};

	profile->has_paths |= parent != NULL;
	return TABLE_GET(profile->nodes, model, callee);
}

struct thread *profile_thread(struct profile *profile, struct thread model)
{
	if (profile->is_folded || !model.process)
		model = (struct thread){.name = profile_text(profile, "(merged)"),
					.state = profile_text(profile, "folded")};
	return TABLE_GET(profile->threads, model, state);
}

struct row *thread_row(struct thread *thread, const struct node *node)
{
	struct row model = {.node = node};

	return TABLE_GET(thread->rows, model, node);
}

void thread_add_total(struct thread *thread, size_t event, const struct thread_total *total)
{
	struct thread_total *to;

	LENGTHEN(thread->totals, thread->total_count, event + 1);
	to = &thread->totals[event];
	add_count(&to->total, total->total);
	add_count(&to->covered, total->covered);
	add_count(&to->outside, total->outside);
	to->measured |= total->measured;
	to->lacks_outside |= total->lacks_outside;
}

double thread_time(const struct thread *thread, int time)
{
	if ((size_t)time < thread->total_count && thread->totals[time].total)
		return (double)thread->totals[time].total;
	if (!thread->process || !thread->process->duration_ns)
		return INFINITY;
	return (double)thread->process->duration_ns * (double)PMS_MAX(thread->count, 1);
}

void spread_add(struct spread *to, const struct spread *from)
{
	if (!to->count || from->most > to->most ||
	    (from->most == to->most && process_compare(from->slowest, to->slowest) < 0)) {
		to->most = from->most;
		to->slowest = from->slowest;
	}
	to->least = to->count ? PMS_MIN(to->least, from->least) : from->least;
	add_count(&to->count, from->count);
	add_count(&to->sum, from->sum);
}

const struct callee *profile_callee_with_items(const struct profile *profile,
					       const struct callee *callee)
{
	struct function function = *callee->function;
	struct callee model = {.key = callee->key};

	if (function.has_items)
		return NULL;
	function.has_items = true;
	model.function = TABLE_FIND(profile->functions, function, has_items);
	return TABLE_FIND(profile->callees, model, key);
}

bool profile_has_latency(const struct profile *profile)
{
	TABLE_EACH(profile->threads, thread)
		TABLE_EACH(thread->rows, row)
			if (figures_have_latency(&row->figures))
				return true;
	return false;
}

bool profile_is_all_apart(const struct profile *profile)
{
	TABLE_EACH(profile->threads, thread)
		if (!thread->process)
			return false;
	return true;
}

bool event_is_in_rows(const struct event *event)
{
	return event->source && !event->is_system;
}

int profile_find_event(const struct profile *profile, const char *name)
{
	size_t length = strlen(name);
	int found = -1;

	for (size_t i = 0; i < profile->event_count; i++) {
		const struct event *event = &profile->events[i];

		if (!event_is_in_rows(event) || strncasecmp(event->name, name, length) != 0)
			continue;
		if (!event->name[length])
			return (int)i;
		if (strcmp(event->name + length, ":u") == 0)
			found = (int)i;
	}
	return found;
}

int profile_samples(const struct profile *profile)
{
	for (size_t i = 0; i < profile->event_count; i++)
		if (event_is_in_rows(&profile->events[i]) &&
		    strcmp(profile->events[i].name, SAMPLES_EVENT) == 0)
			return (int)i;
	return -1;
}

int process_compare(const struct process *a, const struct process *b)
{
	int order;

	if (!a || !b)
		return !a - !b;
	order = strverscmp(a->rank, b->rank);
	order = order ? order : strverscmp(a->host, b->host);
	order = order ? order : ASCENDING(a->pid, b->pid);
	return order ? order : ASCENDING(a->started_ns, b->started_ns);
}

char *process_label(const struct profile *profile, const struct process *process)
{
	const struct process *other = profile->processes;
	char *label = *process->rank ? format_text("rank %s", process->rank)
				     : format_text("pid %lu", process->pid);

	while (other && other->host == process->host)
		other = other->hh.next;
	if (other)
		append_text(&label, " on %s", process->host);
	return label;
}

void profile_free(struct profile *profile)
{
	FREE_TABLE(profile->metrics, (void)0);
	FREE_TABLE(profile->processes, (void)0);
	FREE_TABLE(profile->modules, (void)0);
	FREE_TABLE(profile->functions, (void)0);
	FREE_TABLE(profile->hooks, (void)0);
	FREE_TABLE(profile->callees, figures_free(&element->all));
	FREE_TABLE(profile->nodes, (void)0);
	FREE_TABLE(profile->threads, thread_free(element));
	FREE_TABLE(profile->units, free(element->values));
	FREE_TABLE(profile->traces, trace_free(element));
	FREE_TABLE(profile->patterns, (void)0);
	FREE_TABLE(profile->sampling.waits, (void)0);
	FREE_TABLE(profile->texts, (void)0);
	FREE_TABLE(profile->latest_snapshots, free(element->additions));
	free(profile->command);
	*profile = (struct profile){.keeps_all_apart = profile->keeps_all_apart,
				    .destination = profile->destination};
}

bool process_is_sampled(const struct process *process)
{
	return strcmp(process->sample, "1") != 0 && strcmp(process->sample, "auto") != 0;
}
