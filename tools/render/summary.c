/* The views for people: a heading, the tables, and what has to be known in order to trust them. */
#include "render/grid.h"
#include "render/table.h"
#include "render/units.h"
#include "tool.h"

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void print_heading(const struct view *view, const struct profile *profile)
{
	char *duration = format_time((double)profile->duration_ns);
	char *who = profile->report_count == 1 ? format_text("pid %lu", profile->pid)
					       : format_text("%zu reports", profile->report_count);
	bool killed = strncmp(profile->ending, "signal", strlen("signal")) == 0;

	print_wrapped(view, format_text("%s (%s): %lu thread%s, %s%s%s, on %s", profile->program,
					who, profile->thread_count, plural(profile->thread_count),
					duration, killed ? " until " : "",
					killed ? profile->ending : "", profile->cpu));
	free(who);
	free(duration);
}

static void print_thread(const struct view *view, const struct thread *thread)
{
	if (thread->tid)
		print_wrapped(view, format_text("%s (pid %lu, tid %lu)", thread->name, thread->pid,
						thread->tid));
	else if (thread->count)
		print_wrapped(view, format_text("%s (pid %lu, %lu exited thread%s)", thread->name,
						thread->pid, thread->count, plural(thread->count)));
	else
		print_wrapped(view, format_text("calls of no known thread (pid %lu)", thread->pid));
}

/* Returns whether any cell says "not measured". */
static bool print_tables(const struct view *view, const struct profile *profile)
{
	bool has_gaps = false;

	for (const struct row *first = profile->rows, *end; first; first = end) {
		size_t count = 0;

		for (end = first; end && same_thread(end, first); end = end->hh.next)
			count++;
		fputc('\n', view->out);
		if (profile->by_thread)
			print_thread(view, &first->thread);
		has_gaps |= render_table(view, profile, first, PMS_MIN(count, view->most_rows));
		if (count > view->most_rows)
			print_wrapped(view, format_text("and %zu more", count - view->most_rows));
	}
	return has_gaps;
}

static bool read_alike(const struct event *a, const struct event *b)
{
	return a->source == b->source && a->reason == b->reason;
}

/* One line for all the events that were read in the same way, when `first` is the first of them. */
static void print_source(const struct view *view, const struct profile *profile,
			 const struct event *first)
{
	char *names = NULL;

	for (const struct event *event = profile->events;
	     event < profile->events + profile->event_count; event++) {
		char *so_far = names;

		if (!read_alike(event, first))
			continue;
		if (event < first)
			return;
		names = format_text("%s%s%s", so_far ? so_far : "", so_far ? ", " : "",
				    event->name);
		free(so_far);
	}
	if (first->source)
		print_wrapped(view, format_text("%s: read by %s%s%s.", names, first->source,
						*first->reason ? ": " : "", first->reason));
	else
		print_wrapped(view, format_text("%s: not supported: %s.", names, first->reason));
	free(names);
}

static void print_hook_tally(const struct view *view, const struct profile *profile)
{
	size_t refused = 0, partial = 0, counted = 0;

	for (const struct hook *hook = profile->hooks; hook; hook = hook->hh.next) {
		refused += strcmp(hook->method, "refused") == 0;
		partial += strcmp(hook->method, "got") == 0;
		counted += strcmp(hook->method, "entry-only") == 0;
	}
	if (refused || partial || counted)
		print_wrapped(
			view,
			format_text("Of %u function%s, %zu refused, %zu only counted, %zu seen "
				    "only when imported; 'pmshim report --hooks' says why.",
				    HASH_COUNT(profile->hooks), plural(HASH_COUNT(profile->hooks)),
				    refused, counted, partial));
}

static void print_remarks(const struct view *view, const struct profile *profile)
{
	for (const struct text *text = profile->texts; text && view->with_notes;
	     text = text->hh.next)
		if (text->is_note)
			print_wrapped(view, format_text("%s.", text->bytes));
	for (const struct pattern *pattern = profile->patterns; pattern; pattern = pattern->hh.next)
		if (!pattern->matched && view->with_notes)
			print_wrapped(view,
				      format_text("'%s': %s.", pattern->text, pattern->advice));
}

void render_summary(const struct view *view, const struct profile *profile)
{
	bool has_gaps;

	print_heading(view, profile);
	has_gaps = print_tables(view, profile);
	fputc('\n', view->out);
	if (!profile->rows)
		print_wrapped(view, format_text("No hooked function was called."));
	if (has_gaps)
		print_wrapped(view, format_text("A dash means not measured."));
	if (profile->rows && profile->event_count) {
		for (size_t i = 0; i < profile->event_count; i++)
			print_source(view, profile, &profile->events[i]);
		print_wrapped(view, format_text("Costs include the probes' own."));
	}
	print_hook_tally(view, profile);
	print_remarks(view, profile);
}

void render_hooks(const struct view *view, const struct profile *profile)
{
	for (const struct hook *hook = profile->hooks; hook; hook = hook->hh.next)
		print_wrapped(view, format_text("%-10s  %s in %s%s%s", hook->method,
						hook->function.name, hook->function.module,
						*hook->reason ? ": " : "", hook->reason));
	if (!profile->hooks)
		print_wrapped(view, format_text("No function was hooked."));
	print_remarks(view, profile);
}
