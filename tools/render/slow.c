#include "render/slow.h"

#include <math.h>

#include "model/tail.h"
#include "render/page.h"
#include "render/units.h"
#include "segment/records.h"
#include "tool.h"

#define TREES_BY_DEFAULT 10
#define TAIL_ROWS 8

bool view_lists_trace(const struct view *view, const struct trace *trace)
{
	char *name = traced_call_name(trace->calls);
	bool matches = query_matches(&view->query, name);

	free(name);
	return matches;
}

char *trace_title(const struct profile *profile, const struct trace *trace)
{
	char *title = traced_call_label(trace->calls), *length = format_time((double)trace->time);
	char *process = process_label(profile, trace->process),
	     *start = format_moment(trace->start_ns);

	append_text(&title, " took %s, from %s, in %s", length, start, process);
	if (trace->tid != trace->pid)
		append_text(&title, ", tid %lu", trace->tid);
	free(start);
	free(process);
	free(length);
	return title;
}

static char *count_text(const struct profile *profile)
{
	unsigned count = HASH_COUNT(profile->traces);
	char *limit = format_time((double)profile->slower_than), *text;

	if (!count)
		text = format_text("No call took longer than %s.", limit);
	else
		text = format_text("%s%u call%s took longer than %s%s.",
				   profile->lacks_traces ? "At least " : "", count, plural(count),
				   limit,
				   profile->lacks_traces ? ", and the slowest are kept" : "");
	free(limit);
	return text;
}

void print_slow_count(const struct view *view, const struct profile *profile)
{
	char *text;

	if (!profile->slower_than)
		return;
	text = count_text(profile);
	if (profile->traces && view->markup != MARKUP_HTML)
		append_text(&text, " 'pmshim report --slow' shows what was inside.");
	print_gap(view);
	print_wrapped(view, text);
}

static char *typical_text(double time)
{
	char *plain = isnan(time) ? NULL : format_time(time);
	char *text = plain ? format_text("~%s", plain) : format_text("-");

	free(plain);
	return text;
}

static void print_tail(const struct view *view, const struct tail *tail)
{
	static const char *const titles[] = {"callee", "slow", "typical", "extra", "%"};
	struct grid grid = {.row_count = PMS_MIN(HASH_COUNT(tail->parts), TAIL_ROWS)};
	const struct tail_part *part = tail->parts;
	char *others = format_count(tail->other_calls);
	char *name = traced_call_label(&(struct traced_call){.function = tail->function});
	double all_extra = 0;

	TABLE_EACH(tail->parts, each)
		all_extra += fmax(tail_extra(each), 0);
	for (size_t i = 0; i < PMS_COUNT(titles); i++)
		grid_add_column(&grid, i ? "self time a call" : "", titles[i], i == 0);
	for (size_t row = 0; row < grid.row_count; row++, part = part->hh.next) {
		double extra = fmax(tail_extra(part), 0);

		grid_set(&grid.columns[0], row,
			 traced_call_label(&(struct traced_call){.function = part->function}));
		grid_set(&grid.columns[1], row, format_time(part->slow));
		grid_set(&grid.columns[2], row, typical_text(part->typical));
		grid_set(&grid.columns[3], row, format_time(extra));
		grid_set(&grid.columns[4], row,
			 format_text("%.1f", 100 * extra / fmax(all_extra, 1)));
	}
	print_title(
		view,
		format_text(
			"Where the extra time is: %lu slow call%s of %s, against the mean of its %s other%s",
			tail->slow_calls, plural(tail->slow_calls), name, others,
			plural(tail->other_calls)));
	grid_print(&grid, view);
	grid_free(&grid);
	free(others);
	free(name);
}

static bool is_first_of_its_function(const struct profile *profile, const struct trace *trace)
{
	const struct trace *first = profile->traces;

	while (first->calls->function != trace->calls->function)
		first = first->hh.next;
	return first == trace;
}

static char *amount_text(const struct event *event, uint64_t amount)
{
	if (amount == NOT_READ)
		return format_text("-");
	if (event->in_nanoseconds)
		return format_time((double)amount);
	return amount < 100000 ? format_count(amount) : format_amount((double)amount);
}

/* The noise of the probes in one call that has no callees. */
static double probe_noise(const struct profile *profile)
{
	double least = INFINITY;

	TABLE_EACH(profile->functions, function)
		if (function->time.measured)
			least = fmin(least, (double)function->time.noise /
						    (double)function->time.measured);
	return isinf(least) ? 0 : least;
}

/* The state of printing the trees. The flags say which marks the legend must explain. */
struct trees {
	const struct view *view;
	const struct profile *profile;
	double noise;
	bool has_noise, has_sums;
};

static char *time_text(struct trees *trees, uint64_t time, uint64_t calls)
{
	return mark_text(format_time((double)time), "?",
			 (double)time < trees->noise * (double)calls, &trees->has_noise);
}

static uint64_t count_calls(const struct trace *trace, const struct traced_call *call,
			    size_t deepest)
{
	size_t first = call - trace->calls, end = traced_call_end(trace, first);
	uint64_t count = 0;

	for (size_t i = first; i < end; i++)
		count += trace->calls[i].depth <= deepest ? PMS_MAX(trace->calls[i].sum_of, 1) : 0;
	return count;
}

static void add_event_columns(struct grid *grid, const struct profile *profile,
			      const struct trace *trace, const struct outline_row *rows, int time)
{
	for (int event = 0; event < (int)profile->event_count; event++) {
		struct grid_column *column;

		if (event == time || !event_is_in_rows(&profile->events[event]))
			continue;
		column = grid_add_column(grid, "with callees", profile->events[event].name, false);
		for (size_t row = 0; row < grid->row_count; row++)
			if (rows[row].call)
				grid_set(column, row,
					 amount_text(
						 &profile->events[event],
						 traced_cost(trace, rows[row].call, event).total));
	}
}

void print_unlisted(const struct view *view, const struct trace *trace)
{
	if (trace->unlisted)
		print_wrapped(
			view,
			format_text(
				"%lu more calls were inside it, in long chains or deep recursion, and are not listed.",
				trace->unlisted));
}

static void print_trace(struct trees *trees, const struct trace *trace, size_t number)
{
	const struct profile *profile = trees->profile;
	const struct view *view = trees->view;
	static const char *const titles[] = {"callee", "began at", "total", "%", "self"};
	int time = profile_find_event(profile, "time");
	struct grid grid = {0};
	struct outline_row *rows = trace_outline(trace, time, &grid.row_count);
	char *title = trace_title(profile, trace);

	for (size_t i = 0; i < PMS_COUNT(titles); i++)
		grid_add_column(&grid, "", titles[i], i == 0);
	for (size_t row = 0; row < grid.row_count; row++) {
		const struct traced_call *call = rows[row].call;
		double total = (double)rows[row].time;
		char *name = outline_row_label(&rows[row]);

		grid_set(&grid.columns[0], row,
			 format_text("%*s%s", 2 * (int)rows[row].depth, "", name));
		grid_set(&grid.columns[2], row,
			 time_text(trees, rows[row].time,
				   call ? count_calls(trace, call, SIZE_MAX) : rows[row].calls));
		grid_set(&grid.columns[3], row,
			 format_text("%.1f", 100 * total / fmax((double)trace->time, 1)));
		if (call) {
			grid_set(&grid.columns[1], row, format_time((double)call->after));
			grid_set(&grid.columns[4], row,
				 time_text(trees, call->costs[time].self,
					   count_calls(trace, call, call->depth + 1)));
		}
		free(name);
	}
	add_event_columns(&grid, profile, trace, rows, time);
	print_title(view, format_text("%zu. %s", number, title));
	grid_print(&grid, view);
	print_unlisted(view, trace);
	grid_free(&grid);
	free(title);
	free(rows);
}

static bool has_sums(const struct trace *trace)
{
	for (size_t i = 0; i < trace->call_count; i++)
		if (trace->calls[i].sum_of)
			return true;
	return false;
}

void print_tails(const struct view *view, const struct profile *profile)
{
	print_wrapped(view, count_text(profile));
	TABLE_EACH(profile->traces, trace) {
		if (trace->calls->function && is_first_of_its_function(profile, trace) &&
		    !view->query.filter) {
			struct tail tail = tail_make(profile, trace->calls->function);

			print_tail(view, &tail);
			tail_free(&tail);
		}
	}
}

void render_slow(const struct view *view, const struct profile *profile)
{
	size_t limit = view->row_limit == SIZE_MAX ? TREES_BY_DEFAULT : view->row_limit;
	size_t number = 0, listed = 0;
	struct trees trees = {view, profile, .noise = probe_noise(profile)};

	print_tails(view, profile);
	TABLE_EACH(profile->traces, trace) {
		number++;
		if (view_lists_trace(view, trace) && listed++ < limit) {
			print_trace(&trees, trace, number);
			trees.has_sums |= has_sums(trace);
		}
	}
	if (profile->traces)
		print_gap(view);
	if (profile->traces && !listed)
		print_wrapped(view,
			      format_text("No slow call's name matches '%s'.", view->query.filter));
	if (listed > limit)
		print_wrapped(view, format_text("%zu more %s not shown; --limit %zu shows all.",
						listed - limit, listed - limit == 1 ? "is" : "are",
						listed));
	if (trees.has_noise)
		print_wrapped(view, format_text(NOISE_LEGEND));
	if (trees.has_sums)
		print_wrapped(
			view,
			format_text(
				"Where a call had too many calls inside it, the long ones were kept, and the short ones summed by function."));
	if (profile->traces && !view->query.filter)
		print_wrapped(
			view,
			format_text(
				"~ A typical call is given all of a callee's time outside the slow calls, whoever called it."));
}
