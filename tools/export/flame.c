/* A flame graph of nested boxes, with the roots at the top. */
#include "export/charts.h"
#include "render/units.h"
#include "tool.h"

#define NARROWEST_SHARE 0.0005
/* Browsers flatten elements that are nested much deeper. */
#define DEEPEST 100

struct flame {
	struct page *page;
	struct export_context *context;
	double all;
	size_t open, left_out;
};

static double cost_of(const struct flame *flame, const struct branch *branch)
{
	return (double)export_inclusive(branch, flame->context->chosen);
}

/* The hue is a hash of the name, so a function has the same colour everywhere. */
static double hue_of(const char *name)
{
	uint64_t hash = 0;

	for (; *name; name++)
		hash = pms_hash(hash + (unsigned char)*name);
	return (double)(hash % 50);
}

static char *describe(const struct flame *flame, const struct branch *branch)
{
	int event = flame->context->chosen;
	char *cost = event == EVENT_CALLS
			     ? cost_text(flame->page, event, cost_of(flame, branch), false)
			     : marked_text(flame->page, event, branch->inclusive[event]);
	char *text = format_text("%s: %s, %.1f%%", branch->short_label, cost,
				 100 * cost_of(flame, branch) / flame->all);
	char *calls = format_count(branch->figures.calls);

	if (branch->callee->function->file) {
		struct source source =
			source_of(&flame->context->sources, branch->callee->function);

		if (flame->context->rollup.samples < 0 || event != flame->context->rollup.samples)
			append_text(&text, ", %s call%s", calls, plural(branch->figures.calls));
		if (branch->figures.open)
			append_text(&text, ", %lu still open", branch->figures.open);
		if (source.file)
			append_text(&text, ", %s:%d", source.file, source.line);
	}
	free(cost);
	free(calls);
	return text;
}

static void close_boxes(struct flame *flame, size_t depth)
{
	for (; flame->open > depth; flame->open--)
		put_html(flame->page, "</div></div>");
}

static void open_box(struct flame *flame, const struct branch *branch)
{
	double whole = branch->parent ? cost_of(flame, branch->parent) : flame->all;

	put_html(
		flame->page,
		"\n<div class=\"frame\" style=\"--w:%f%;--h:%f\"><button class=\"%s\" title=\"%t\">"
		"%s</button><div>",
		100 * cost_of(flame, branch) / whole, hue_of(branch->short_label),
		branch->callee->function->file ? "hooked" : "unhooked", describe(flame, branch),
		branch->short_label);
	flame->open++;
}

void draw_flame_graph(struct page *page, struct export_context *context)
{
	struct flame flame = {.page = page, .context = context};
	const struct tree *tree = &context->tree;

	for (size_t i = 0; i < tree->count; i += tree->branches[i]->size)
		flame.all += cost_of(&flame, tree->branches[i]);
	if (flame.all <= 0)
		return;
	put_html(page, "<h2>Flame graph of %s</h2><div id=\"flame\">",
		 export_event_name(context, context->chosen));
	for (size_t i = 0; i < tree->count; i++) {
		const struct branch *branch = tree->branches[i];

		close_boxes(&flame, branch->depth);
		if (branch->depth < DEEPEST &&
		    cost_of(&flame, branch) >= NARROWEST_SHARE * flame.all) {
			open_box(&flame, branch);
		} else {
			flame.left_out += branch->size;
			i += branch->size - 1;
		}
	}
	close_boxes(&flame, 0);
	put_html(page, "</div>\n<p id=\"frame\" class=\"note\" aria-live=\"polite\">%s</p>\n",
		 page->profile->has_paths
			 ? "Click or Enter zooms in on a box, and Escape zooms out."
			 : "There are no call paths; pmshim run -g hooked records them.");
	if (flame.left_out)
		put_html(page, "<p class=\"note\">Too narrow or too deep to draw: %t.</p>\n",
			 format_text("%zu path%s", flame.left_out, plural(flame.left_out)));
}
