#include "render/page.h"

#include <math.h>

#include "render/units.h"
#include "rt/text.h"
#include "tool.h"

struct page page_make(const struct view *view, const struct profile *profile)
{
	struct page page = {
		.view = view, .profile = profile, .rollup = rollup_make(profile, view->query)};

	page.has_latency = profile_has_latency(profile);
	page.has_spread = rollup_has_spread(&page.rollup);
	return page;
}

void page_free(struct page *page)
{
	rollup_free(&page->rollup);
}

size_t page_rows(const struct page *page, const struct section *section)
{
	return PMS_MIN(section->line_count, page->view->row_limit);
}

void page_print(const struct page *page, struct grid *grid, size_t all_rows)
{
	grid_print(grid, page->view);
	if (all_rows > grid->row_count)
		print_wrapped(page->view, format_text("and %zu more", all_rows - grid->row_count));
	grid_free(grid);
}

static char *not_measured(struct page *page)
{
	page->has_gaps = true;
	return format_text("-");
}

char *mark_text(char *text, const char *mark, bool applies, bool *was_used)
{
	char *marked;

	if (!applies)
		return text;
	marked = checked(malloc(strlen(mark) + strlen(text) + 1));
	stpcpy(stpcpy(marked, mark), text);
	*was_used = true;
	free(text);
	return marked;
}

char *estimate_text(struct page *page, char *text, bool is_estimate)
{
	return mark_text(text, "~", is_estimate, &page->has_estimates);
}

char *clock_text(const struct profile *profile, double amount)
{
	return profile->by_valgrind ? format_amount(amount) : format_time(amount);
}

const char *clock_title(const struct profile *profile)
{
	return profile->by_valgrind ? "Instructions" : "Time";
}

char *cost_text(struct page *page, int event, double value, bool is_estimate)
{
	if (!isfinite(value))
		return not_measured(page);
	if (event >= 0 && !page->profile->events[event].in_nanoseconds && value < 100 &&
	    value == floor(value))
		return estimate_text(page, format_fixed(value, 0, ""), is_estimate);
	return estimate_text(page,
			     event >= 0 && page->profile->events[event].in_nanoseconds
				     ? format_time(value)
				     : format_amount(value),
			     is_estimate);
}

char *noise_text(struct page *page, char *text, double cost, double noise)
{
	return mark_text(text, "?", rollup_is_noise(&page->rollup, cost, noise), &page->has_noise);
}

char *open_text(struct page *page, char *text, bool is_open)
{
	return mark_text(text, "*", is_open, &page->has_open_time);
}

char *marked_text(struct page *page, int event, struct cost cost)
{
	double value = cost.measured ? cost.value : NAN;
	char *text = open_text(page, cost_text(page, event, value, cost.is_estimate), cost.is_open);

	return noise_text(page, text, value, cost.noise);
}

char *call_time_text(struct page *page, const struct line *line, double time, double items)
{
	int event = page->rollup.time;

	return noise_text(page, cost_text(page, event, time / items, line->timing.is_sampled),
			  items > 0 ? time : NAN,
			  sums_call_noise(figures_sums(&line->figures, event)));
}

char *percent_text(struct page *page, double part, double whole, bool is_estimate)
{
	if (isnan(part) || !(whole > 0))
		return not_measured(page);
	return estimate_text(page, format_fixed(100 * part / whole, 1, ""), is_estimate);
}

char *metric_text(struct page *page, const struct metric *metric, double value, bool is_estimate)
{
	page->has_metrics = true;
	return pms_starts_with(metric->unit, "%") ? percent_text(page, value, 100, is_estimate)
						  : cost_text(page, -1, value, is_estimate);
}

bool rollup_has_spread(const struct rollup *rollup)
{
	TABLE_EACH(rollup->profile->process_count > 1 ? rollup->profile->callees : NULL, callee)
		if (callee_spread(callee)->count > 1)
			return rollup->query.by == BY_CALLEE;
	return false;
}

bool view_lists_branch(const struct view *view, const struct branch *branch)
{
	const struct branch *named = view->focus == FOCUS_CALLEES ? branch->parent : branch;

	if (!figures_are_used(&branch->figures) ||
	    !query_matches(&view->query, branch->callee->name))
		return false;
	while (named && view->focus == FOCUS_CALLEES && !named->callee->function->file &&
	       !branch_is_named(named, view->focus_name))
		named = named->parent;
	return view->focus == FOCUS_TREE || (named && branch_is_named(named, view->focus_name));
}

char *thread_label(const struct profile *profile, const struct thread *thread)
{
	char *label = format_text("%s (", thread->name);

	if (thread->process && profile->process_count > 1) {
		char *process = process_label(profile, thread->process);

		append_text(&label, "%s, ", process);
		free(process);
	}
	if (thread->tid)
		append_text(&label, "tid %lu)", thread->tid);
	else
		append_text(&label, "%lu thread%s)", thread->count, plural(thread->count));
	return label;
}
