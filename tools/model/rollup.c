#include "model/rollup.h"

#include <math.h>
#include <strings.h>

#include "config/glob.h"
#include "model/metric.h"
#include "tool.h"

#define CACHE_LINE 64
#define PREFETCH_DISTANCE 8UL

const struct line *section_line(const struct section *section, const struct callee *callee)
{
	return callee ? list_find(&section->callee_index, callee->id) : NULL;
}

void section_prefetch(const struct section *section, size_t index)
{
	const struct line *near;

	if (index + 2 * PREFETCH_DISTANCE >= section->line_count)
		return;
	for (size_t at = 0; at < sizeof(*near); at += CACHE_LINE)
		__builtin_prefetch((char *)section->lines[index + 2 * PREFETCH_DISTANCE] + at);
	near = section->lines[index + PREFETCH_DISTANCE];
	__builtin_prefetch(near->label);
	__builtin_prefetch(near->callee);
	__builtin_prefetch(near->figures.sums);
}

static struct section *section_for(struct rollup *rollup, const struct thread *thread)
{
	const struct process *process = thread->process;
	struct section model = {.process = process};
	enum grouping by = rollup->query.by;

	if (process && by >= BY_THREAD)
		model.rank = process->rank;
	if (process && (by == BY_THREAD || by == BY_PROCESS)) {
		model.host = process->host;
		model.pid = process->pid;
		model.origin_ns = process->origin_ns ? process->origin_ns : process->started_ns;
	}
	if (process && by == BY_TIME)
		model.origin_ns = process->started_ns;
	if (by == BY_THREAD) {
		model.thread_name = thread->name;
		model.tid = thread->tid;
	}
	return TABLE_GET(rollup->sections, model, tid);
}

static void add_detail(struct line *line, struct detail *detail)
{
	struct detail *earlier = line->figures.detail;

	if (line->borrows_detail) {
		line->figures.detail = NULL;
		detail_add(figures_detail(&line->figures), earlier);
	}
	if (earlier)
		detail_add(line->figures.detail, detail);
	else
		line->figures.detail = detail;
	line->borrows_detail = !earlier;
}

static void add_rows(const struct rollup *rollup, struct section *section, size_t index,
		     bool with_detail)
{
	const struct thread *thread = section->threads[index];
	double lasted = thread_time(thread, rollup->time);
	double seconds = thread->process
				 ? (double)thread->process->all_duration_ns / PMS_NS_PER_SECOND
				 : NAN;

	TABLE_EACH(thread->rows, row) {
		const struct callee *callee = row->node->callee;
		struct figures figures = row->figures;
		struct line *line;

		if (!figures_are_used(&figures) ||
		    (rollup->query.only && !list_find(rollup->query.only, callee->id)))
			continue;
		line = LIST_GET(section->callees, section->callee_index, callee->id);
		line->callee = callee;
		line->name = callee->name;
		line->label = line->full_label = (char *)line->name;
		line->module = callee->function->module;
		line->has_items = callee->function->has_items;
		if (with_detail && figures.detail)
			add_detail(line, figures.detail);
		figures.detail = NULL;
		figures_add(&line->figures, &figures);
		if (line->threads_seen <= index)
			line->thread_time += lasted;
		line->threads_seen = index + 1;
		if (rollup->profile->by_valgrind)
			seconds = NAN;
		line->call_rate += (float)((double)figures.calls / seconds);
		line->item_rate +=
			(float)((double)figures_sums(&figures, rollup->time).items / seconds);
	}
}

static void add_timing(struct timing *to, const struct timing *from)
{
	if (!isnan(from->self))
		to->self = (isnan(to->self) ? 0 : to->self) + from->self;
	if (from->is_sampled)
		to->error = to->is_sampled ? hypotf(to->error, from->error) : from->error;
	to->noise += from->noise;
	to->is_sampled |= from->is_sampled;
	to->is_estimate |= from->is_estimate;
	to->is_lower_bound |= from->is_lower_bound;
}

static void add_to_module(struct section *section, struct line *part)
{
	struct line *line =
		LIST_GET(section->modules, section->module_index, (uintptr_t)part->module);
	struct figures figures = part->figures;

	add_count(&line->raw_time, part->raw_time);
	figures.detail = NULL;
	figures_add(&line->figures, &figures);
	/* These do not add up: a module's calls nest, and their items are of different kinds. */
	for (struct sums *sums = line->figures.sums;
	     sums && sums < line->figures.sums + line->figures.sum_count; sums++)
		sums->total = sums->outer = sums->items = 0;
	if (line->figures.rare)
		line->figures.rare->open_time.total = line->figures.rare->open_time.self;
	if (!line->label) {
		line->name = line->module = part->module;
		line->label = line->full_label = (char *)line->name;
		line->timing = estimate_by_scaling((struct sums){0}, 1);
	}
	add_timing(&line->timing, &part->timing);
	part->next_part = line->next_part;
	line->next_part = part;
}

/* The first five are in the order of `enum sort_kind`. */
const char *const sort_keys[] = {"self", "total", "calls", "items", "name",
				 "p50",	 "p99",	  "p99.9", "max",   NULL};

/* A sort key, looked up once. */
struct sort_key {
	enum sort_kind {
		SORT_SELF,
		SORT_TOTAL,
		SORT_CALLS,
		SORT_ITEMS,
		SORT_NAME,
		SORT_OTHER
	} kind;
	int event;
	const struct percentile *percentile;
	const struct metric *metric;
};

static struct sort_key sort_key_of(const struct profile *profile, const char *name)
{
	struct sort_key key = {SORT_SELF, profile_find_event(profile, name), percentile_named(name),
			       metric_find(profile, name)};

	while (key.kind < SORT_OTHER && strcasecmp(name, sort_keys[key.kind]) != 0)
		key.kind++;
	return key;
}

/* The line's value of the key, or NAN. Lines are sorted in descending order. */
static double order_of(const struct rollup *rollup, const struct line *line,
		       const struct sort_key *key)
{
	struct evaluator evaluator;

	if (key->kind == SORT_SELF)
		return line_weight(rollup, line);
	if (key->kind == SORT_TOTAL)
		return line->callee ? line_total(rollup, line, rollup->lead)
				    : line_self(rollup, line, rollup->lead);
	if (key->kind == SORT_CALLS)
		return (double)line->figures.calls;
	if (key->kind == SORT_ITEMS)
		return (double)figures_sums(&line->figures, rollup->time).items;
	if (key->event >= 0)
		return line_self(rollup, line, key->event);
	if (key->percentile && figures_have_latency(&line->figures))
		return (double)detail_percentile(line->figures.detail,
						 key->percentile->thousandths);
	if (!key->metric)
		return NAN;
	evaluator_init(&evaluator, rollup->profile, key->metric);
	return evaluator_run_on_row(&evaluator, rollup->profile, &line->figures, line->has_items);
}

bool query_fits(const struct query *query, const struct profile *profile)
{
	const char *key = query->sort ? query->sort : "self";
	struct sort_key found = sort_key_of(profile, key);

	if (found.kind != SORT_OTHER || found.event >= 0 || found.metric ||
	    (found.percentile && profile_has_latency(profile)))
		return true;
	if (found.percentile)
		complain(
			"--sort %s: the reports have no latencies; repeat the run with PMSHIM_DETAIL=on",
			key);
	else
		complain(
			"--sort %s: the reports have no such figure; use self, total, calls, items, name, p50, p99, p99.9, max, or an event or metric of the table",
			key);
	return false;
}

bool query_matches(const struct query *query, const char *name)
{
	return !query->filter || strstr(name, query->filter) || pms_glob_match(query->filter, name);
}

/* What lines are compared by, side by side, so that sorting seldom has to look at a line. */
struct ranked {
	double order;
	uint64_t label_start; /* past what all the labels begin with */
	uint64_t calls;
	struct line *line;
};

static int compare_ranked(const void *first, const void *second)
{
	const struct ranked *a = first, *b = second;
	int order = ASCENDING(b->order, a->order);

	order = order ? order : ASCENDING(b->calls, a->calls);
	order = order ? order : ASCENDING(a->label_start, b->label_start);
	order = order ? order : strcmp(a->line->label, b->line->label);
	return order ? order : strcmp(a->line->module, b->line->module);
}

/* The first eight bytes, as a number that orders as they do. */
static uint64_t start_of(const char *text)
{
	uint64_t start = 0;

	for (size_t i = 0; i < sizeof(start); i++)
		start = start << 8 | (*text ? (unsigned char)*text++ : 0);
	return start;
}

static void choose_lines(const struct rollup *rollup, struct section *section)
{
	struct line *lines = rollup->query.by == BY_MODULE ? section->modules : section->callees;
	struct sort_key key =
		sort_key_of(rollup->profile, rollup->query.sort ? rollup->query.sort : "self");
	struct ranked *ranked;
	size_t count = 0, shared = SIZE_MAX;

	TABLE_EACH(lines, line) {
		size_t same = 0;

		while (same < shared && line->label[same] &&
		       line->label[same] == lines->label[same])
			same++;
		shared = same;
		count++;
	}
	ranked = checked(calloc(count + 1, sizeof(*ranked)));
	TABLE_EACH(lines, line) {
		struct ranked entry = {.label_start = start_of(line->label + shared), .line = line};

		if (key.kind != SORT_NAME) {
			entry.order = fmax(order_of(rollup, line, &key), -INFINITY);
			entry.calls = line->figures.calls;
		}
		if (query_matches(&rollup->query, line->name))
			ranked[section->line_count++] = entry;
	}
	qsort(ranked, section->line_count, sizeof(*ranked), compare_ranked);
	section->lines = checked(calloc(section->line_count + 1, sizeof(void *)));
	for (size_t i = 0; i < section->line_count; i++)
		section->lines[i] = ranked[i].line;
	free(ranked);
}

static bool has_callees(const struct figures *figures, int time)
{
	struct open_time open = rare_of(figures)->open_time;

	return figures_sums(figures, time).total != figures_sums(figures, time).self ||
	       open.total != open.self;
}

static void finish_line(const struct rollup *rollup, struct line *line)
{
	struct figures *figures = &line->figures;
	struct sums time = figures_sums(figures, rollup->time);

	line->raw_time = time.self;
	line->has_timed_callees = has_callees(figures, rollup->time) || time.outer < time.measured;
	if (!rollup->query.raw)
		figures_correct(figures);
	time = figures_sums(figures, rollup->time);
	line->timing =
		rare_of(figures)->draws.is_given
			? estimate_from_draws(figures, time, line->thread_time, rollup->query.raw)
			: estimate_by_scaling(time, rollup_scale(rollup, figures, rollup->time));
}

/* As for a hook, and in perf, a function's self includes the code that was inlined into it. */
static void credit_host(struct section *section, const struct row *row, int samples)
{
	uint64_t self = figures_sums(&row->figures, samples).self;
	const struct node *node = row->node;
	struct line *host, *inlined;

	add_count(&section->all_samples, self);
	while (node->parent && node->callee->function->is_inlined)
		node = node->parent;
	host = (struct line *)section_line(section, node->callee);
	inlined = (struct line *)section_line(section, row->node->callee);
	if (!self || !host || !inlined || host == inlined)
		return;
	figures_add_sums(&host->figures, samples, sums_of_samples(self, 0));
	inlined->figures.sums[samples].self -= self;
	inlined->inlined += self;
}

static void finish_section(struct rollup *rollup, struct section *section)
{
	for (size_t i = 0; i < section->thread_count; i++)
		add_rows(rollup, section, i, true);
	for (size_t i = 0; rollup->samples >= 0 && i < section->thread_count; i++)
		TABLE_EACH(section->threads[i]->rows, row)
			credit_host(section, row, rollup->samples);
	TABLE_EACH(section->callees, line) {
		finish_line(rollup, line);
		section->has_callers |= has_callees(&line->figures, rollup->time);
		section->has_skipped |= rare_of(&line->figures)->draws.in_skipped != 0;
		section->has_untimed |= figures_unread(&line->figures, rollup->time) != 0;
		section->has_estimates |= line->timing.is_estimate;
		section->all_self += fmax(line_self(rollup, line, rollup->time), 0);
		section->all_idle += (double)figures_sums(&line->figures, rollup->time).idle_total *
				     rollup_idle_scale(rollup, &line->figures);
		if (rollup->query.by == BY_MODULE)
			add_to_module(section, line);
	}
	rollup->has_estimates |= section->has_estimates;
	section_label(rollup->profile, section);
	choose_lines(rollup, section);
}

static int compare_sections(const struct section *a, const struct section *b)
{
	int order = a->rank ? process_compare(a->process, b->process)
			    : ASCENDING(a->origin_ns, b->origin_ns);

	order = order ? order : ASCENDING(a->tid, b->tid);
	return order || !a->thread_name ? order : strcmp(a->thread_name, b->thread_name);
}

/* Divides the threads among sections, which have no lines yet. */
static struct rollup begin_rollup(const struct profile *profile, struct query query)
{
	struct rollup rollup = {profile, query, profile_clock(profile),
				.samples = profile_samples(profile)};

	rollup.lead = rollup.samples >= 0 ? rollup.samples : rollup.time;
	TABLE_EACH(profile->threads, thread) {
		struct section *section = section_for(&rollup, thread);

		section->threads = lengthen(section->threads, &section->thread_count,
					    section->thread_count + 1, sizeof(void *));
		section->threads[section->thread_count - 1] = thread;
	}
	return rollup;
}

struct rollup rollup_make(const struct profile *profile, struct query query)
{
	struct rollup rollup = begin_rollup(profile, query);

	TABLE_EACH(rollup.sections, section)
		finish_section(&rollup, section);
	HASH_SORT(rollup.sections, compare_sections);
	return rollup;
}

static void free_line(struct line *line)
{
	if (line->borrows_detail)
		line->figures.detail = NULL;
	figures_free(&line->figures);
	if (line->label != line->full_label)
		free(line->label);
	if (line->full_label != line->name)
		free(line->full_label);
}

static void free_lines(struct section *section)
{
	FREE_LIST(section->callees, section->callee_index, free_line(element));
	FREE_LIST(section->modules, section->module_index, free_line(element));
}

void rollup_visit_processes(const struct profile *profile,
			    void (*visit)(const struct rollup *, const struct section *,
					  const struct line *))
{
	struct rollup rollup = begin_rollup(profile, (struct query){.by = BY_PROCESS});

	TABLE_EACH(rollup.sections, section) {
		for (size_t i = 0; section->process && i < section->thread_count; i++)
			add_rows(&rollup, section, i, false);
		TABLE_EACH(section->callees, line) {
			finish_line(&rollup, line);
			visit(&rollup, section, line);
		}
		free_lines(section);
	}
	rollup_free(&rollup);
}

void rollup_free(struct rollup *rollup)
{
	FREE_TABLE(rollup->sections,
		   (free_lines(element), free(element->lines), free(element->threads)));
}
