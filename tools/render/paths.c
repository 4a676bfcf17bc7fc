/* Call paths: the tree, and the callers or callees of one function. */
#include <math.h>

#include "render/page.h"
#include "render/units.h"
#include "tool.h"

/* Deeper branches give their depth as a number. */
#define DEEPEST_INDENT 16

/* One row of a table of paths: a branch, or the sum of several. */
struct entry {
	UT_hash_handle hh;
	const void *subject;

	char *label;
	uint64_t calls;
	bool is_hooked;
	struct cost self, *inclusive;
	double weight;
	size_t end; /* the index after the last subtree added to `inclusive` */
};

static void add_branch(const struct page *page, struct entry *entry, const struct branch *branch)
{
	const struct rollup *rollup = &page->rollup;

	if (!entry->inclusive)
		entry->inclusive =
			checked(calloc(page->profile->event_count + 1, sizeof(*entry->inclusive)));
	add_count(&entry->calls, branch->figures.calls);
	entry->is_hooked |= branch->callee->function->file != NULL;
	cost_add(&entry->self, branch_self(rollup, branch, rollup->lead));
	/* A recursive call lies in a subtree that has already been added. */
	if (branch->index < entry->end)
		return;
	entry->end = branch->index + branch->size;
	entry->weight += branch->weight;
	for (size_t i = 0; i < page->profile->event_count; i++)
		cost_add(&entry->inclusive[i], branch->inclusive[i]);
}

static double value_of(struct cost cost)
{
	return cost.measured ? cost.value : NAN;
}

/* The event -1 stands for self time. */
static void add_costs(struct page *page, struct grid *grid, const struct entry *entry, int event,
		      const char *group, const char *title)
{
	struct grid_column *column = grid_add_column(grid, group, title, false);

	for (size_t i = 0; i < grid->row_count; i++, entry = entry->hh.next) {
		struct cost cost = event < 0 ? entry->self : entry->inclusive[event];

		if (event >= 0 || entry->is_hooked)
			grid_set(column, i,
				 marked_text(page, event < 0 ? page->rollup.lead : event, cost));
	}
}

static void add_shares(struct page *page, struct grid *grid, const struct entry *entry,
		       const struct section *section)
{
	bool of_samples = page->rollup.samples >= 0;
	struct grid_column *column =
		grid_add_column(grid, page->profile->events[page->rollup.lead].name, "%", false);

	for (size_t i = 0; i < grid->row_count; i++, entry = entry->hh.next)
		grid_set(column, i,
			 percent_text(page, value_of(entry->inclusive[page->rollup.lead]),
				      of_samples ? (double)section->all_samples : section->all_self,
				      !of_samples && section->has_estimates));
}

/* Frees the entries. */
static void print_entries(struct page *page, const struct section *section, struct entry *entries,
			  const char *title, size_t all_rows)
{
	struct grid grid = {.row_count = PMS_MIN(HASH_COUNT(entries), page->view->row_limit)};
	int samples = page->rollup.samples, lead = page->rollup.lead;
	const struct entry *entry = entries;

	grid_add_column(&grid, "", title, true);
	grid_add_column(&grid, "", "calls", false);
	for (size_t i = 0; i < grid.row_count; i++, entry = entry->hh.next) {
		grid_set(&grid.columns[0], i, format_text("%s", entry->label));
		if (entry->is_hooked && samples < 0)
			grid_set(&grid.columns[1], i, format_count(entry->calls));
	}
	if (lead >= 0)
		add_costs(page, &grid, entries, -1, page->profile->events[lead].name, "self");
	for (int event = 0; event < (int)page->profile->event_count; event++) {
		/* Beside samples, calls and their events have no paths. */
		if (samples >= 0 ? event == samples
				 : event_is_in_rows(&page->profile->events[event]))
			add_costs(page, &grid, entries, event, page->profile->events[event].name,
				  "inclusive");
		if (event == lead)
			add_shares(page, &grid, entries, section);
	}
	page_print(page, &grid, all_rows);
	FREE_TABLE(entries, (free(element->label), free(element->inclusive)));
}

/* Under sampling, a call that is only counted has no path. */
static bool is_pathless(const struct page *page, const struct branch *branch)
{
	struct sums time = figures_sums(&branch->figures, page->rollup.time);

	return (page->profile->is_sampled || page->profile->has_auto_sampling) &&
	       page->rollup.samples < 0 && branch->line && !branch->parent && branch->size == 1 &&
	       !time.measured && !time.idle && !branch->figures.open;
}

static char *indented(const struct page *page, const struct branch *branch)
{
	char *label = format_text("%*s", 2 * (int)PMS_MIN(branch->depth, DEEPEST_INDENT), "");

	if (branch->depth > DEEPEST_INDENT)
		append_text(&label, "[%zu] ", branch->depth);
	append_text(&label, "%s%s", branch->short_label,
		    is_pathless(page, branch) ? " (only counted)" : "");
	return label;
}

/* Beside samples, a branch without any only holds its function's calls. */
static bool is_drawn(const struct page *page, const struct branch *branch)
{
	return page->rollup.samples < 0 || branch->weight > 0;
}

/* Marks, by rank, the costliest branches that match the filter or lead to a match, up to the row
 * limit. *count is their number before the limit. */
static bool *choose_branches(const struct page *page, const struct tree *tree, size_t *count)
{
	const struct view *view = page->view;
	bool *chosen = checked(calloc(tree->count + 1, sizeof(*chosen)));

	for (size_t i = tree->count; i--;) {
		const struct branch *branch = tree->branches[i];

		chosen[branch->rank] |=
			is_drawn(page, branch) && query_matches(&view->query, branch->callee->name);
		if (branch->parent)
			chosen[branch->parent->rank] |= chosen[branch->rank];
	}
	*count = 0;
	for (size_t i = 0; i < tree->count; i++)
		chosen[i] = chosen[i] && ++*count <= view->row_limit;
	return chosen;
}

void print_tree(struct page *page, const struct section *section)
{
	struct tree tree = tree_make(&page->rollup, section);
	struct entry *entries = NULL;
	size_t count;
	bool *chosen = choose_branches(page, &tree, &count);

	for (size_t i = 0; i < tree.count; i++) {
		struct entry model = {.subject = tree.branches[i]}, *entry;

		if (!chosen[tree.branches[i]->rank])
			continue;
		entry = TABLE_GET(entries, model, subject);
		entry->label = indented(page, tree.branches[i]);
		add_branch(page, entry, tree.branches[i]);
	}
	if (entries) {
		print_title(page->view, format_text("Call paths"));
		print_entries(page, section, entries, "callee", count);
	}
	free(chosen);
	tree_free(&tree);
}

static int costliest_first(const struct entry *a, const struct entry *b)
{
	return ASCENDING(b->weight, a->weight);
}

void print_neighbours(struct page *page, const struct section *section)
{
	const struct view *view = page->view;
	struct tree tree = tree_make(&page->rollup, section);
	bool upwards = view->focus == FOCUS_CALLERS;
	struct entry *entries = NULL;

	for (size_t i = 0; i < tree.count; i++) {
		const struct branch *branch = tree.branches[i];
		const struct branch *named = upwards ? branch : branch->parent;
		const struct branch *other = upwards ? branch->parent : branch;
		struct entry model = {.subject = other ? other->callee : NULL}, *entry;
		const char *label = other			? other->short_label
				    : page->rollup.samples >= 0 ? "(none)"
				    : page->profile->is_sampled ? "(none, or not sampled)"
								: "(no hooked caller)";

		if (!named || !is_drawn(page, branch) ||
		    !branch_is_named(named, view->focus_name) ||
		    !query_matches(&view->query, label))
			continue;
		entry = TABLE_GET(entries, model, subject);
		if (!entry->label)
			entry->label = format_text("%s", label);
		add_branch(page, entry, branch);
	}
	HASH_SORT(entries, costliest_first);
	print_title(view, format_text(upwards ? "The cost of %s, by caller" : "The callees of %s",
				      view->focus_name));
	if (entries)
		print_entries(page, section, entries, upwards ? "caller" : "callee",
			      HASH_COUNT(entries));
	else
		print_wrapped(view, format_text("None."));
	tree_free(&tree);
}
