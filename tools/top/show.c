#include "top/show.h"

#include "live/segment.h"
#include "render/page.h"
#include "render/units.h"
#include "tool.h"

static void add_state(char **text, const struct frame *frame)
{
	if (frame->has_ended)
		append_text(text, ", ENDED");
	else if (frame->stopped == frame->processes)
		append_text(text, ", STOPPED");
	else if (frame->stopped)
		append_text(text, ", %zu STOPPED", frame->stopped);
}

char *frame_heading(const struct frame *frame)
{
	char *text = format_text("%s (pid %d", frame->program, frame->pid), *safe;
	char *length = format_time((double)frame->length_ns);

	if (frame->processes > 1)
		append_text(&text, ", %zu processes", frame->processes);
	append_text(&text, "): %s", *frame->bundle ? frame->bundle : "chosen events");
	if (frame->length_ns)
		append_text(&text, ", last %s", length);
	add_state(&text, frame);
	safe = printable(text);
	free(length);
	free(text);
	return safe;
}

static const char *why_no_rows(const struct frame *frame, const struct query *query)
{
	bool has_calls = false;

	TABLE_EACH(frame->interval.profile.threads, thread) {
		TABLE_EACH(thread->rows, row) {
			if (query_matches(query, row->node->callee->name))
				return NULL;
			has_calls = true;
		}
	}
	if (has_calls)
		return "No name matches the filter.";
	if (frame->processes && frame->stopped == frame->processes)
		return "It is stopped, so no call is counted; 'pmshim ctl PID start' starts it.";
	return frame->length_ns ? "No hooked call ended in this interval."
				: "The first interval has begun.";
}

void frame_print(const struct frame *frame, const struct view *view)
{
	const char *reason = why_no_rows(frame, &view->query);

	if (reason)
		print_title(view, format_text("%s", reason));
	else
		render_rows(view, &frame->interval.profile);
	in_flight_print(frame->interval.in_flight, view);
	if (frame->remarks || frame->has_ended)
		print_gap(view);
	for (const char *line = frame->remarks; line && *line; line = strchr(line, '\n') + 1)
		print_wrapped(view, format_text("%.*s", (int)strcspn(line, "\n"), line));
	if (frame->has_ended)
		print_wrapped(
			view,
			format_text(
				"pid %d has ended, or called exec. Read the report that it wrote; if it was killed, 'pmshim recover' writes one.",
				frame->pid));
}

void frame_print_notes(const struct frame *frame, const struct view *view)
{
	const struct profile *profile = &frame->interval.profile;
	char *missing = NULL;

	for (size_t i = 0; i < profile->event_count; i++)
		if (!profile->events[i].source)
			append_text(&missing, "%s%s", missing ? ", " : "", profile->events[i].name);
	if (missing)
		print_wrapped(view, format_text("%s: not supported; 'pmshim list events' says why.",
						missing));
	free(missing);
	print_notes(view, profile);
}

bool frame_can_sort(const struct frame *frame, const char *key)
{
	/* The first frame has no calls, and so no latencies yet. */
	if (key && percentile_named(key)) {
		if (!frame->interval.profile.had_latency)
			complain(
				"--sort %s: the process has kept no latencies; start it, or hook its functions, with -d",
				key);
		return frame->interval.profile.had_latency;
	}
	return query_fits(&(struct query){.sort = key}, &frame->interval.profile);
}

static void add_candidate(struct grid *grid, size_t row, struct segment *segment)
{
	const char *problem = segment_open(segment);

	grid_set(&grid->columns[0], row, format_text("%d", segment->pid));
	if (problem) {
		grid_set(&grid->columns[3], row, format_text("(%s)", problem));
	} else {
		grid_set(&grid->columns[1], row, format_text("%d", segment->header->parent));
		grid_set(&grid->columns[2], row,
			 format_text(segment->header->control.stopped ? "stopped" : "started"));
		grid_set(&grid->columns[3], row, segment_program(segment));
	}
	segment_close(segment);
}

void print_candidates(const struct view *view)
{
	static const char *const titles[] = {"pid", "parent", "state", "program"};
	struct segments segments = segments_list();
	struct grid grid = {.row_count = segments.count};
	size_t live = 0;

	for (size_t i = 0; i < PMS_COUNT(titles); i++)
		grid_add_column(&grid, "", titles[i], i >= 2);
	for (size_t i = 0; i < segments.count; i++)
		if (segment_is_live(&segments.items[i]))
			add_candidate(&grid, live++, &segments.items[i]);
	grid.row_count = live;
	if (live)
		grid_print(&grid, view);
	print_wrapped(
		view,
		format_text(
			live ? "Watch one with 'pmshim top PID'."
			     : "No process of this user runs under pmshim; start one with 'pmshim run', or with the library preloaded."));
	grid_free(&grid);
	segments_free(&segments);
}
