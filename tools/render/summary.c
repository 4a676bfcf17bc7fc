/* The views for people: a heading, the tables, the findings and the legend. */
#include "render/findings.h"
#include "render/next_step.h"
#include "render/page.h"
#include "render/samples.h"
#include "render/slow.h"
#include "render/units.h"
#include "rt/text.h"
#include "tool.h"

static char *describe_reports(const struct page *page)
{
	const struct profile *profile = page->profile;
	size_t reports = HASH_COUNT(profile->processes);

	if (profile->process_count == 1)
		return format_text(reports > 1 ? "pid %lu, %zu snapshots" : "pid %lu",
				   profile->longest->pid, reports);
	if (profile->process_count < reports)
		return format_text("%zu reports of %zu processes", reports, profile->process_count);
	return format_text(page->rollup.samples < 0 ? "%zu reports" : "%zu processes", reports);
}

void print_heading(const struct page *page)
{
	const struct profile *profile = page->profile;
	const struct process *longest = profile->longest;
	const char *ending = longest->first->latest->ending;
	char *duration = strcmp(ending, "recovered") == 0 && !profile_duration(profile)
				 ? format_text("recovered after it was killed")
				 : format_time((double)profile_duration(profile));
	char *who = describe_reports(page);
	bool killed = pms_starts_with(ending, "signal");

	if (profile->by_valgrind) {
		free(duration);
		duration = format_text("under Valgrind");
	}
	print_wrapped(page->view,
		      format_text("%s (%s): %lu %sthread%s, %s%s%s, on %s", longest->program, who,
				  profile->thread_count, page->rollup.samples < 0 ? "" : "active ",
				  plural(profile->thread_count), duration, killed ? " until " : "",
				  killed ? ending : "", longest->cpu));
	free(who);
	free(duration);
}

static char *thread_title(const struct section *section, const char *process)
{
	const struct thread *thread = section->threads[0];

	if (thread->tid)
		return format_text("%s (%s, tid %lu)", thread->name, process, thread->tid);
	if (thread->count)
		return format_text("%s (%s, %lu exited thread%s)", thread->name, process,
				   thread->count, plural(thread->count));
	return format_text("calls of no known thread (%s)", process);
}

static char *interval_title(const struct process *interval)
{
	char *start = format_moment(interval->started_ns),
	     *length = format_time((double)interval->duration_ns);
	char *title = format_text("%s from %s", length, start);

	free(start);
	free(length);
	return title;
}

static char *section_title(const struct page *page, const struct section *section)
{
	char *process, *title;

	if (page->view->query.by == BY_TIME && section->process)
		return interval_title(section->process);
	if (!section->process)
		return format_text("merged reports, too many to have been kept apart");
	if (page->view->query.by == BY_RANK)
		return *section->rank ? format_text("rank %s", section->rank)
				      : format_text("processes without a rank");
	process = process_label(page->profile, section->process);
	if (*section->rank)
		append_text(&process, ", pid %lu", section->pid);
	title = page->view->query.by == BY_THREAD
			? thread_title(section, process)
			: format_text("%s (%s)", section->process->program, process);
	free(process);
	return title;
}

/* Prints the section's title, if it needs one. Returns whether it has anything to show. */
static bool begin_section(const struct page *page, const struct section *section)
{
	if (!section->line_count && page->view->query.by == BY_TIME && !page->view->query.filter) {
		print_title(page->view, section_title(page, section));
		print_wrapped(page->view, format_text("No hooked call ended."));
	}
	if (!section->line_count && page->view->focus == FOCUS_NONE)
		return false;
	if (page->view->query.by >= BY_TIME)
		print_title(page->view, section_title(page, section));
	else if (page->view->focus == FOCUS_NONE)
		print_gap(page->view);
	return true;
}

static void print_section(struct page *page, const struct section *section)
{
	print_table(page, section);
	/* Beside samples, the hooks saw only a part of the run. */
	if (page->rollup.samples >= 0)
		return;
	print_spread(page, section);
	if (page->profile->has_paths && page->view->query.by != BY_MODULE)
		print_tree(page, section);
	print_latency(page, section);
	print_slowest(page, section);
	print_batches(page, section);
	print_thread_totals(page, section);
}

struct speaker {
	const struct view *view;
	bool has_begun;
};

static void print_finding(void *context, char *text)
{
	struct speaker *speaker = context;

	if (!speaker->has_begun)
		print_gap(speaker->view);
	speaker->has_begun = true;
	print_wrapped(speaker->view, text);
}

void print_findings(const struct page *page)
{
	find_findings(&page->rollup, print_finding, &(struct speaker){page->view, false});
}

void render_summary(const struct view *view, const struct profile *profile)
{
	struct page page = page_make(view, profile);
	bool any = false;

	print_heading(&page);
	TABLE_EACH(page.rollup.sections, section) {
		if (!begin_section(&page, section))
			continue;
		any = true;
		if (view->focus == FOCUS_NONE)
			print_section(&page, section);
		else
			(view->focus == FOCUS_TREE ? print_tree : print_neighbours)(&page, section);
	}
	if (view->focus == FOCUS_NONE) {
		print_system(&page);
		print_waits(&page);
		if (!view->query.filter)
			print_findings(&page);
		print_slow_count(view, profile);
	}
	print_gap(view);
	if (!any && view->query.filter)
		print_wrapped(view, format_text("No name matches '%s'.", view->query.filter));
	print_legend(&page);
	if (view->focus == FOCUS_NONE && !view->query.filter)
		print_next_step(&page);
	page_free(&page);
}

void render_rows(const struct view *view, const struct profile *profile)
{
	struct page page = page_make(view, profile);

	TABLE_EACH(page.rollup.sections, section)
		if (begin_section(&page, section))
			print_table(&page, section);
	if (view->query.by == BY_TIME) {
		print_gap(view);
		print_legend(&page);
	}
	page_free(&page);
}
