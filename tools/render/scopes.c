/* The scopes that are wider than a call: whole threads, and the whole system. */
#include <math.h>

#include "render/page.h"
#include "tool.h"

#define LISTED_THREADS 16
/* An event that counted for less of a thread's time took turns, and is scaled up. */
#define FULL_COVERAGE 0.99

/* One row of either table, by the profile's events. NAN is not measured. */
struct scope {
	char *label;
	double values[PROFILE_EVENTS_MAX], outside[PROFILE_EVENTS_MAX];
	bool is_estimate[PROFILE_EVENTS_MAX];
};

static struct scope *add_scope(struct scope **scopes, size_t *count, char *label)
{
	struct scope *scope;

	*scopes = lengthen(*scopes, count, *count + 1, sizeof(*scope));
	scope = &(*scopes)[*count - 1];
	scope->label = label;
	for (size_t i = 0; i < PROFILE_EVENTS_MAX; i++)
		scope->values[i] = scope->outside[i] = NAN;
	return scope;
}

static void add_event(struct page *page, struct grid *grid, const struct scope *scopes, int event)
{
	const char *name = page->profile->events[event].name;
	bool has_outside = false;
	struct column *column;

	for (size_t i = 0; i < grid->row_count; i++)
		has_outside |= !isnan(scopes[i].outside[event]);
	column = grid_add_column(grid, has_outside ? name : "", has_outside ? "all" : name, false);
	for (size_t i = 0; i < grid->row_count; i++)
		grid_set(column, i,
			 cost_text(page, event, scopes[i].values[event],
				   scopes[i].is_estimate[event]));
	column = grid_add_column(grid, name, "outside %", false);
	for (size_t i = 0; i < grid->row_count && has_outside; i++)
		grid_set(column, i,
			 percent_text(page, scopes[i].outside[event], scopes[i].values[event],
				      false));
	page->has_outside |= has_outside;
}

static void add_metric(struct page *page, struct grid *grid, const struct scope *scopes,
		       const struct gauge *gauge)
{
	const struct metric *metric = gauge->metric;
	struct column *column = grid_add_column(grid, *metric->unit ? metric->name : "",
						*metric->unit ? metric->unit : metric->name, false);

	for (size_t i = 0; i < grid->row_count; i++) {
		bool is_estimate = false;

		for (size_t k = 0; k < gauge->count; k++)
			is_estimate |= gauge->steps[k].event >= 0 &&
				       scopes[i].is_estimate[gauge->steps[k].event];
		grid_set(column, i,
			 metric_text(page, metric, gauge_evaluate(gauge, scopes[i].values, NAN),
				     is_estimate));
	}
}

/* Frees the scopes. */
static void print_scopes(struct page *page, struct scope *scopes, size_t count, bool is_system)
{
	const struct profile *profile = page->profile;
	struct grid grid = {.row_count = count};
	struct column *column = grid_add_column(&grid, "", is_system ? "unit" : "thread", true);
	struct gauge gauge;

	for (size_t i = 0; i < count; i++)
		grid_set(column, i, scopes[i].label);
	for (int event = 0; event < (int)profile->event_count; event++)
		if (event == page->sheet.time || (profile->events[event].source &&
						  profile->events[event].is_system == is_system))
			add_event(page, &grid, scopes, event);
	TABLE_EACH(profile->metrics, metric) {
		gauge_make(&gauge, profile, metric);
		if (gauge.is_system == is_system && !gauge.needs_calls && !gauge.is_blind)
			add_metric(page, &grid, scopes, &gauge);
	}
	print_title(page->view, format_text(is_system ? "System-wide" : "Whole threads"));
	page_print(page, &grid, 0);
	free(scopes);
}

static void fill_from_thread(const struct page *page, struct scope *scope,
			     const struct thread *thread)
{
	size_t time = page->sheet.time;
	double lasted = time < thread->whole_count ? (double)thread->whole[time].covered : 0;

	for (size_t i = 0; i < thread->whole_count; i++) {
		const struct whole *whole = &thread->whole[i];

		if (!whole->measured || !whole->covered)
			continue;
		scope->is_estimate[i] = (double)whole->covered < FULL_COVERAGE * lasted;
		scope->values[i] = (double)whole->total *
				   (scope->is_estimate[i] ? lasted / (double)whole->covered : 1);
		/* Under sampling, it would hold the hooked calls that were only counted. */
		if (!whole->lacks_outside && !scope->is_estimate[i] && !page->sheet.has_estimates)
			scope->outside[i] = (double)whole->outside;
	}
}

void print_whole(struct page *page, const struct section *section)
{
	size_t count = 0, threads = 0, most = PMS_MIN(page->view->most_rows, LISTED_THREADS);
	struct scope *scopes = NULL;
	struct thread sum = {0};

	for (size_t i = 0; i < section->thread_count; i++) {
		const struct thread *thread = section->threads[i];

		if (!thread->whole_count)
			continue;
		if (threads++ < most)
			fill_from_thread(
				page,
				add_scope(&scopes, &count, thread_label(page->profile, thread)),
				thread);
		add_count(&sum.count, thread->count);
		for (size_t event = 0; event < thread->whole_count; event++)
			thread_add_whole(&sum, event, &thread->whole[event]);
	}
	if (threads > 1)
		fill_from_thread(
			page, add_scope(&scopes, &count, format_text("all %lu", sum.count)), &sum);
	if (count)
		print_scopes(page, scopes, count, false);
	free(sum.whole);
}

/* Units count side by side, so their sum is over the time of the longest. */
static void add_unit(const struct page *page, struct scope *scope, const struct unit *unit,
		     uint64_t time)
{
	double scale = unit->time ? (double)time / (double)unit->time : 1;

	for (size_t i = 0; i < unit->value_count; i++) {
		if (unit->values[i] == NOT_READ)
			continue;
		scope->values[i] = (isnan(scope->values[i]) ? 0 : scope->values[i]) +
				   (double)unit->values[i] * scale;
		scope->is_estimate[i] |= FULL_COVERAGE * scale > 1;
	}
	if (page->sheet.time >= 0)
		scope->values[page->sheet.time] = (double)time;
}

static char *unit_label(const struct profile *profile, const struct unit *unit, const char *name)
{
	char *process = process_label(profile, unit->process);
	char *label = profile->processes->hh.next ? format_text("%s (%s)", name, process)
						  : format_text("%s", name);

	free(process);
	return label;
}

/* Two reports may have watched the same machine at once, so only a report's own units are summed.
 */
static const struct unit *add_units(const struct page *page, struct scope **scopes, size_t *count,
				    const struct unit *first)
{
	const struct unit *end = first;
	struct scope *sum;
	uint64_t longest = 0;

	for (; end && end->process == first->process; end = end->hh.next) {
		add_unit(page, add_scope(scopes, count, unit_label(page->profile, end, end->name)),
			 end, end->time);
		longest = PMS_MAX(longest, end->time);
	}
	if (first->hh.next == end)
		return end;
	sum = add_scope(scopes, count, unit_label(page->profile, first, "all"));
	for (; first != end; first = first->hh.next)
		add_unit(page, sum, first, longest);
	return end;
}

void print_system(struct page *page)
{
	struct scope *scopes = NULL;
	size_t count = 0;

	for (const struct unit *unit = page->profile->units; unit;)
		unit = add_units(page, &scopes, &count, unit);
	if (count)
		print_scopes(page, scopes, count, true);
}
