#include "model/profile.h"

#include <math.h>
#include <strings.h>

#include "tool.h"

#define TEXT(name) #name, offsetof(struct process, name), true
#define COUNT(name) #name, offsetof(struct process, name), false

/* pms_report_owner() expects pid and run to come first. */
const struct process_field process_fields[] = {
	{COUNT(pid), true, NULL},	  {TEXT(run), false, ""},
	{TEXT(program), true, ""},	  {COUNT(parent), false, NULL},
	{TEXT(host), false, ""},	  {TEXT(rank), false, ""},
	{COUNT(origin_ns), false, NULL},  {COUNT(started_ns), false, NULL},
	{COUNT(duration_ns), true, NULL}, {COUNT(cpu_ns), false, NULL},
	{TEXT(ending), true, ""},	  {TEXT(kernel), false, ""},
	{TEXT(arch), false, ""},	  {TEXT(cpu), true, ""},
	{TEXT(bundle), false, ""},	  {TEXT(symbols), false, ""},
	{TEXT(sample), false, "1"},	  {TEXT(callgraph), false, "off"},
};

/* A callee whose name another has taken first. */
struct namesake {
	UT_hash_handle hh;
	const struct function *function;
	const char *name;

	struct callee *callee;
};

/* A node that has a parent. Its key is the parent and the callee. */
struct inner_node {
	UT_hash_handle hh;
	struct node node;
};

const char *profile_text(struct profile *profile, const char *text)
{
	return texts_get(&profile->texts, text)->bytes;
}

void profile_add_note(struct profile *profile, const char *note)
{
	struct note model = {.text = profile_text(profile, note)};

	TABLE_GET(profile->notes, model, text);
}

const char *profile_clock_name(const struct profile *profile)
{
	return profile->by_valgrind ? "instructions" : "time";
}

int profile_clock(const struct profile *profile)
{
	return profile_find_event(profile, profile_clock_name(profile));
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
	FREE_LIST(thread->rows, thread->row_index, figures_free(&element->figures));
	free(thread->totals);
}

static void join_snapshots(struct profile *profile, struct process *report)
{
	struct identity model = {.host = report->host,
				 .rank = report->rank,
				 .pid = report->pid,
				 .origin_ns =
					 report->origin_ns ? report->origin_ns : report->started_ns,
				 .first = report};
	struct process *first;

	report->identity = TABLE_GET(profile->identities, model, origin_ns);
	first = report->first = profile->keeps_snapshots_apart ? report : report->identity->first;
	profile->process_count += first == report;
	add_count(&first->all_duration_ns, report->duration_ns);
	if (!first->latest || report->started_ns > first->latest->started_ns)
		first->latest = report;
}

struct process *profile_add_process(struct profile *profile, struct process model)
{
	const struct process *longest = profile->longest;
	struct process *process;

	model.id = HASH_COUNT(profile->processes);
	process = TABLE_GET(profile->processes, model, id);
	join_snapshots(profile, process);
	if (!longest || process->duration_ns > longest->duration_ns ||
	    (process->duration_ns == longest->duration_ns && process_compare(process, longest) < 0))
		profile->longest = process;
	profile->is_sampled |= process_is_sampled(process);
	profile->has_auto_sampling |= strcmp(process->sample, "auto") == 0;
	return process;
}

void profile_add_hook(struct profile *profile, struct hook hook)
{
	struct function *function = (struct function *)hook.function;

	if (function->last_hook && function->last_hook->method == hook.method &&
	    function->last_hook->reason == hook.reason)
		return;
	function->is_inlined |= strcmp(hook.method, METHOD_INLINED) == 0;
	function->is_unnamed |= strcmp(hook.method, METHOD_UNNAMED) == 0;
	if (strcmp(hook.method, METHOD_UNHOOKED) == 0)
		function->is_too_hot = true;
	else if (!function->is_inlined && !function->is_unnamed &&
		 strcmp(hook.method, METHOD_SAMPLED) != 0 && strcmp(hook.method, "refused") != 0)
		function->was_hooked = true;
	else if (*hook.reason || function->is_unnamed)
		function->obstacle = hook.reason;
	function->last_hook = TABLE_GET(profile->hooks, hook, reason);
}

static struct text *intern_name(struct profile *profile, const struct function *function,
				const char *key)
{
	struct text *text;
	char *name;

	if (!key)
		return texts_get(&profile->texts, function->name);
	name = checked(malloc(strlen(function->name) + strlen(key) + sizeof(":")));
	stpcpy(stpcpy(stpcpy(name, function->name), ":"), key);
	text = texts_get(&profile->texts, name);
	free(name);
	return text;
}

/* Where the function's callee of this name is kept. */
static struct callee **place_of(struct profile *profile, const struct function *function,
				struct text *name)
{
	struct namesake model = {.function = function, .name = name->bytes};

	if (!name->callee || name->callee->function == function)
		return &name->callee;
	name->callee->has_namesakes = true;
	return &TABLE_GET(profile->namesakes, model, name)->callee;
}

struct callee *profile_callee(struct profile *profile, const struct function *function,
			      const char *key)
{
	struct text *name = intern_name(profile, function, key);
	struct callee **place = place_of(profile, function, name), *callee;

	if (*place)
		return *place;
	*place = callee = list_append(&profile->callees, &profile->callee_list, sizeof(*callee));
	callee->function = function;
	callee->name = name->bytes;
	callee->key = key ? name->bytes + strlen(function->name) + 1 : NULL;
	callee->id = profile->callee_count++;
	callee->has_namesakes = name->callee->has_namesakes;
	return callee;
}

void profile_rename(struct profile *profile, struct function *function, struct function model)
{
	struct callee *callee = profile_callee(profile, function, NULL);
	struct text *name = intern_name(profile, &model, NULL);

	HASH_DEL(profile->functions, function);
	callee->name = function->name = model.name;
	function->symbol = model.symbol;
	function->ordinal = model.ordinal;
	function->module = model.module;
	function->file = model.file;
	HASH_ADD_KEYPTR(hh, profile->functions, &function->name, KEY_SIZE(model, has_items),
			function);
	*place_of(profile, function, name) = callee;
	callee->has_namesakes = name->callee->has_namesakes;
}

const struct node *profile_node(struct profile *profile, const struct node *parent,
				const struct callee *callee)
{
	struct inner_node model = {.node = {parent, callee, profile->node_count}};
	struct node *node = parent ? &TABLE_GET(profile->inner_nodes, model, node.callee)->node
				   : &((struct callee *)callee)->root;

	if (!node->callee)
		*node = model.node;
	profile->node_count += node->id == profile->node_count;
	profile->has_paths |= parent != NULL;
	return node;
}

struct thread *profile_thread(struct profile *profile, struct thread model)
{
	if (!model.process)
		model = (struct thread){.name = profile_text(profile, "(merged)"),
					.state = profile_text(profile, "folded")};
	return TABLE_GET(profile->threads, model, state);
}

struct row *thread_row(struct thread *thread, const struct node *node)
{
	struct row *row = LIST_GET(thread->rows, thread->row_index, node->id);

	row->node = node;
	return row;
}

struct row *thread_find_row(const struct thread *thread, const struct node *node)
{
	return list_find(&thread->row_index, node->id);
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
	if (!thread->process || !thread->process->all_duration_ns)
		return INFINITY;
	return (double)thread->process->all_duration_ns * (double)PMS_MAX(thread->count, 1);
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

void callee_add_spread(struct callee *callee, const struct spread *spread)
{
	if (!callee->spread)
		callee->spread = checked(calloc(1, sizeof(*callee->spread)));
	spread_add(callee->spread, spread);
}

const struct spread *callee_spread(const struct callee *callee)
{
	static const struct spread none;

	return callee->spread ? callee->spread : &none;
}

const struct callee *profile_callee_with_items(const struct profile *profile,
					       const struct callee *callee)
{
	struct namesake model = {.name = callee->name};
	const struct namesake *namesake;
	const struct callee *first = text_around(callee->name)->callee;
	struct function function;

	if (!callee->has_namesakes || callee->function->has_items)
		return NULL;
	function = *callee->function;
	function.has_items = true;
	model.function = TABLE_FIND(profile->functions, function, has_items);
	if (first->function == model.function)
		return first;
	namesake = TABLE_FIND(profile->namesakes, model, name);
	return namesake ? namesake->callee : NULL;
}

uint64_t profile_duration(const struct profile *profile)
{
	uint64_t longest = 0;

	TABLE_EACH(profile->processes, process)
		longest = PMS_MAX(longest, process->all_duration_ns);
	return longest;
}

bool profile_has_latency(const struct profile *profile)
{
	TABLE_EACH(profile->had_latency ? profile->threads : NULL, thread)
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

/* NOLINTBEGIN(misc-no-recursion): a timeline has no timeline of its own. */
void profile_delete(struct profile *profile)
{
	if (profile)
		profile_free(profile);
	free(profile);
}

void profile_free(struct profile *profile)
{
	profile_delete(profile->timeline);
	FREE_TABLE(profile->metrics, (void)0);
	FREE_TABLE(profile->processes, (void)0);
	FREE_TABLE(profile->modules, (void)0);
	FREE_TABLE(profile->functions, (void)0);
	FREE_TABLE(profile->hooks, (void)0);
	FREE_LIST(profile->callees, profile->callee_list, free(element->spread));
	FREE_TABLE(profile->namesakes, (void)0);
	FREE_TABLE(profile->inner_nodes, (void)0);
	figures_free(&profile->all);
	FREE_TABLE(profile->threads, thread_free(element));
	FREE_TABLE(profile->units, free(element->values));
	FREE_TABLE(profile->traces, trace_free(element));
	FREE_TABLE(profile->patterns, (void)0);
	FREE_TABLE(profile->sampling.waits, (void)0);
	FREE_TABLE(profile->notes, (void)0);
	texts_free(&profile->texts);
	FREE_TABLE(profile->identities, free(element->additions));
	FREE_TABLE(profile->known_threads, (void)0);
	free(profile->command);
	*profile = (struct profile){.keeps_all_apart = profile->keeps_all_apart,
				    .keeps_snapshots_apart = profile->keeps_snapshots_apart,
				    .destination = profile->destination};
}
/* NOLINTEND(misc-no-recursion) */

bool process_is_sampled(const struct process *process)
{
	return strcmp(process->sample, "1") != 0 && strcmp(process->sample, "auto") != 0;
}

const char *process_text(const struct process *process, size_t offset)
{
	return *(const char *const *)((const char *)process + offset);
}
