#include "model/rollup.h"

#include <math.h>
#include <strings.h>

#include "config/glob.h"
#include "elf/names.h"
#include "elf/spelling.h"
#include "model/metric.h"
#include "model/shorten.h"
#include "tool.h"

double rollup_scale(const struct rollup *rollup, const struct figures *figures, int event)
{
	struct sums sums = figures_sums(figures, event), time = figures_sums(figures, rollup->time);
	double scale;

	if (!sums.measured || !time.measured || event == rollup->samples)
		return 1;
	scale = sums.items ? (double)time.items / (double)sums.items
			   : (double)time.measured / (double)sums.measured;
	if (rollup->profile->is_sampled)
		scale *= (double)figures->calls / ((double)time.measured + (double)time.idle);
	return PMS_MAX(scale, 1);
}

double rollup_idle_scale(const struct rollup *rollup, const struct figures *figures)
{
	struct sums time = figures_sums(figures, rollup->time);

	if (!rollup->profile->is_sampled || !time.idle)
		return 1;
	return fmax((double)figures->calls / ((double)time.measured + (double)time.idle), 1);
}

bool rollup_is_noise(const struct rollup *rollup, double cost, double noise)
{
	return !rollup->query.raw && noise > 0 && cost <= noise;
}

static double scaled_self(const struct rollup *rollup, const struct line *line, int event)
{
	return (double)figures_sums(&line->figures, event).self *
	       rollup_scale(rollup, &line->figures, event);
}

/* Adds the time of open calls to that of the calls that ended, which may be NAN. */
static double with_open_time(double ended, uint64_t open, uint64_t earlier)
{
	return isnan(ended) ? (double)open : fmax(ended + (double)open - (double)earlier, 0);
}

double line_self(const struct rollup *rollup, const struct line *line, int event)
{
	const struct figures *figures = &line->figures;
	double sum;

	if (event == rollup->time && isnan(line->timing.self) && !figures->open_time.total)
		return NAN;
	if (event == rollup->time)
		return with_open_time(line->timing.self, figures->open_time.self,
				      figures->earlier_time.self);
	sum = line->callee ? scaled_self(rollup, line, event) : 0;
	for (const struct line *part = line->parts; part; part = part->next_part)
		sum += scaled_self(rollup, part, event);
	return figures_sums(figures, event).measured ? sum : NAN;
}

double line_total(const struct rollup *rollup, const struct line *line, int event)
{
	const struct figures *figures = &line->figures;
	struct sums sums = figures_sums(figures, event);

	if (event != rollup->time)
		return sums.outer ? (double)sums.total * rollup_scale(rollup, figures, event) : NAN;
	if (isnan(line->timing.total) && (line->timing.is_sampled || !figures->open_time.total))
		return NAN;
	return fmax(with_open_time(line->timing.total, figures->open_time.total,
				   figures->earlier_time.total),
		    line_self(rollup, line, event));
}

bool line_has_calls(const struct rollup *rollup, const struct line *line)
{
	return rollup->samples < 0 || line->figures.calls ||
	       (line->callee && line->callee->function->was_hooked);
}

bool line_is_estimate(const struct rollup *rollup, const struct line *line, int event)
{
	if (event == rollup->time)
		return line->timing.is_estimate;
	for (const struct line *part = line->parts; part; part = part->next_part)
		if (rollup_scale(rollup, &part->figures, event) > 1)
			return true;
	return line->callee && rollup_scale(rollup, &line->figures, event) > 1;
}

double line_noise(const struct rollup *rollup, const struct line *line, int event)
{
	double sum = 0;

	if (event == rollup->time)
		return line->timing.noise;
	for (const struct line *part = line->callee ? line : line->parts; part;
	     part = line->callee ? NULL : part->next_part)
		sum += (double)figures_sums(&part->figures, event).noise *
		       rollup_scale(rollup, &part->figures, event);
	return sum;
}

bool line_is_noise(const struct rollup *rollup, const struct line *line, int event)
{
	return rollup_is_noise(rollup, line_self(rollup, line, event),
			       line_noise(rollup, line, event));
}

const struct line *section_line(const struct section *section, const struct callee *callee)
{
	struct line model = {.subject = callee};

	return TABLE_FIND(section->callees, model, subject);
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
	if (by == BY_THREAD) {
		model.thread_name = thread->name;
		model.tid = thread->tid;
	}
	return TABLE_GET(rollup->sections, model, tid);
}

static void add_row(struct line *line, const struct row *row, int time, const struct thread *thread)
{
	const struct process *process = thread->process;
	double seconds = process ? (double)process->duration_ns / PMS_NS_PER_SECOND : NAN;

	figures_add(&line->figures, &row->figures);
	if (line->last_thread != thread)
		line->thread_time += thread_time(thread, time);
	line->last_thread = thread;
	line->call_rate += (double)row->figures.calls / seconds;
	line->item_rate += (double)figures_sums(&row->figures, time).items / seconds;
}

static void add_thread(struct section *section, const struct thread *thread, int time)
{
	section->threads = lengthen(section->threads, &section->thread_count,
				    section->thread_count + 1, sizeof(void *));
	section->threads[section->thread_count - 1] = thread;
	TABLE_EACH(thread->rows, row) {
		const struct callee *callee = row->node->callee;
		struct line model = {.subject = callee,
				     .callee = callee,
				     .name = callee->name,
				     .module = callee->function->module,
				     .has_items = callee->function->has_items};

		if (figures_are_used(&row->figures))
			add_row(TABLE_GET(section->callees, model, subject), row, time, thread);
	}
}

/* A label for functions that share a name: an overload's has its parameters, and a static
 * function's its address. */
static char *distinct_name(const struct callee *callee)
{
	const struct function *function = callee->function;
	char buffer[PMS_NAME_MAX];
	struct pms_text full = PMS_TEXT(buffer);

	if (!callee->key && !function->ordinal &&
	    pms_name_demangle(&full, function->symbol, true) && strcmp(buffer, function->name) != 0)
		return format_text("%s", buffer);
	return format_text("%s@%s", callee->name, function->address);
}

/* A function that has items in only some of the reports has two lines, which are one namesake. */
static bool is_twin_without_items(const struct profile *profile, const struct section *section,
				  const struct line *line)
{
	return section_line(section, profile_callee_with_items(profile, line->callee));
}

static void shorten_labels(struct section *section)
{
	struct short_name *names =
		checked(calloc(HASH_COUNT(section->callees) + 1, sizeof(*names)));
	size_t count = 0;

	TABLE_EACH(section->callees, line)
		names[count++] = (struct short_name){
			.full = line->full_label,
			.length = strlen(line->callee->key ? line->callee->function->name
							   : line->full_label),
			.group = line->module,
			.shortened = &line->label};
	shorten_names(names, count);
	free(names);
	TABLE_EACH(section->callees, line)
		if (line->callee->is_cut)
			append_text(&line->label, PMS_ELLIPSIS);
}

static void label_callees(const struct profile *profile, struct section *section)
{
	struct namesakes {
		UT_hash_handle hh;
		const char *name, *module;

		size_t count;
	} *all = NULL;

	TABLE_EACH(section->callees, line) {
		struct namesakes model = {.name = line->name, .module = line->module};

		TABLE_GET(all, model, module)->count +=
			!is_twin_without_items(profile, section, line) &&
			!line->callee->function->is_inlined;
	}
	TABLE_EACH(section->callees, line) {
		struct namesakes model = {.name = line->name, .module = line->module};

		if (line->callee->function->is_inlined)
			line->full_label = format_text("%s (inlined)", line->name);
		else
			line->full_label = TABLE_GET(all, model, module)->count > 1
						   ? distinct_name(line->callee)
						   : format_text("%s", line->name);
		if (is_twin_without_items(profile, section, line))
			append_text(&line->full_label, " (no items)");
	}
	FREE_TABLE(all, (void)0);
	shorten_labels(section);
}

static void add_timing(struct timing *to, const struct timing *from)
{
	if (!isnan(from->self))
		to->self = (isnan(to->self) ? 0 : to->self) + from->self;
	if (from->is_sampled)
		to->error = to->is_sampled ? hypot(to->error, from->error) : from->error;
	to->noise += from->noise;
	to->is_sampled |= from->is_sampled;
	to->is_estimate |= from->is_estimate;
	to->is_lower_bound |= from->is_lower_bound;
}

static void add_to_module(struct section *section, struct line *part)
{
	struct line model = {.subject = part->module, .name = part->module, .module = part->module};
	struct line *line = TABLE_GET(section->modules, model, subject);
	struct figures figures = part->figures;

	add_count(&line->raw_time, part->raw_time);
	figures.detail = NULL;
	figures_add(&line->figures, &figures);
	/* These do not add up: a module's calls nest, and their items are of different kinds. */
	for (struct sums *sums = line->figures.sums;
	     sums && sums < line->figures.sums + line->figures.sum_count; sums++)
		sums->total = sums->outer = sums->items = 0;
	line->figures.open_time.total = line->figures.open_time.self;
	if (!line->label) {
		line->label = format_text("%s", line->name);
		line->full_label = format_text("%s", line->name);
		line->timing = estimate_by_scaling((struct sums){0}, 1);
	}
	add_timing(&line->timing, &part->timing);
	part->next_part = line->parts;
	line->parts = part;
}

/* The line's sort key, or NAN. Lines are sorted in descending order. */
static double order_of(const struct rollup *rollup, const struct line *line)
{
	const char *key = rollup->query.sort ? rollup->query.sort : "self";
	int event = profile_find_event(rollup->profile, key);
	const struct percentile *percentile = percentile_named(key);
	const struct metric *metric = metric_find(rollup->profile, key);
	struct evaluator evaluator;

	if (strcasecmp(key, "self") == 0)
		return line_self(rollup, line, rollup->lead) + (double)line->inlined;
	if (event >= 0)
		return line_self(rollup, line, event);
	if (strcasecmp(key, "total") == 0)
		return line->callee ? line_total(rollup, line, rollup->lead)
				    : line_self(rollup, line, rollup->lead);
	if (strcasecmp(key, "calls") == 0)
		return (double)line->figures.calls;
	if (strcasecmp(key, "items") == 0)
		return (double)figures_sums(&line->figures, rollup->time).items;
	if (percentile && figures_have_latency(&line->figures))
		return (double)detail_percentile(line->figures.detail, percentile->thousandths);
	if (!metric)
		return NAN;
	evaluator_init(&evaluator, rollup->profile, metric);
	return evaluator_run_on_row(&evaluator, rollup->profile, &line->figures, line->has_items);
}

bool query_fits(const struct query *query, const struct profile *profile)
{
	static const char *const keys[] = {"self", "total", "calls", "items", "name"};
	const char *key = query->sort;
	bool known = !key || profile_find_event(profile, key) >= 0 || metric_find(profile, key);

	for (size_t i = 0; i < PMS_COUNT(keys) && !known; i++)
		known = strcasecmp(key, keys[i]) == 0;
	if (known || (percentile_named(key) && profile_has_latency(profile)))
		return true;
	if (percentile_named(key))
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

static int compare_lines(const void *first, const void *second, void *by_name)
{
	const struct line *a = *(struct line *const *)first, *b = *(struct line *const *)second;
	int order = 0;

	if (!*(bool *)by_name) {
		order = ASCENDING(b->order, a->order);
		order = order ? order : ASCENDING(b->figures.calls, a->figures.calls);
	}
	order = order ? order : strcmp(a->label, b->label);
	return order ? order : strcmp(a->module, b->module);
}

static void choose_lines(const struct rollup *rollup, struct section *section)
{
	struct line *lines = rollup->query.by == BY_MODULE ? section->modules : section->callees;
	bool by_name = rollup->query.sort && strcasecmp(rollup->query.sort, "name") == 0;

	section->lines = checked(calloc(HASH_COUNT(lines) + 1, sizeof(void *)));
	TABLE_EACH(lines, line) {
		line->order = order_of(rollup, line);
		if (isnan(line->order))
			line->order = -INFINITY;
		if (query_matches(&rollup->query, line->name))
			section->lines[section->line_count++] = line;
	}
	qsort_r(section->lines, section->line_count, sizeof(void *), compare_lines, &by_name);
}

static void finish_line(const struct rollup *rollup, struct line *line)
{
	struct figures *figures = &line->figures;
	struct sums time = figures_sums(figures, rollup->time);

	line->raw_time = time.self;
	line->has_timed_callees = time.total != time.self || time.outer < time.measured ||
				  figures->open_time.total != figures->open_time.self;
	if (!rollup->query.raw)
		figures_correct(figures);
	time = figures_sums(figures, rollup->time);
	line->timing =
		figures->draws.is_given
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
	for (size_t i = 0; rollup->samples >= 0 && i < section->thread_count; i++)
		TABLE_EACH(section->threads[i]->rows, row)
			credit_host(section, row, rollup->samples);
	TABLE_EACH(section->callees, line) {
		finish_line(rollup, line);
		section->has_estimates |= line->timing.is_estimate;
		section->all_self += fmax(line_self(rollup, line, rollup->time), 0);
		section->all_idle += (double)figures_sums(&line->figures, rollup->time).idle_total *
				     rollup_idle_scale(rollup, &line->figures);
		if (rollup->query.by == BY_MODULE)
			add_to_module(section, line);
	}
	rollup->has_estimates |= section->has_estimates;
	label_callees(rollup->profile, section);
	choose_lines(rollup, section);
}

static int compare_sections(const struct section *a, const struct section *b)
{
	int order = process_compare(a->process, b->process);

	order = order ? order : ASCENDING(a->tid, b->tid);
	return order || !a->thread_name ? order : strcmp(a->thread_name, b->thread_name);
}

struct rollup rollup_make(const struct profile *profile, struct query query)
{
	struct rollup rollup = {profile, query, profile_find_event(profile, "time"),
				.samples = profile_samples(profile)};

	rollup.lead = rollup.samples >= 0 ? rollup.samples : rollup.time;
	TABLE_EACH(profile->threads, thread)
		add_thread(section_for(&rollup, thread), thread, rollup.time);
	TABLE_EACH(rollup.sections, section)
		finish_section(&rollup, section);
	HASH_SORT(rollup.sections, compare_sections);
	return rollup;
}

static void free_lines(struct line *lines)
{
	FREE_TABLE(lines, (figures_free(&element->figures), free(element->label),
			   free(element->full_label)));
}

void rollup_free(struct rollup *rollup)
{
	FREE_TABLE(rollup->sections, (free_lines(element->callees), free_lines(element->modules),
				      free(element->lines), free(element->threads)));
}
