/* The HTML report's list of who called whom, from which its script shows a callee's neighbours. */
#include "export/charts.h"
#include "render/units.h"
#include "tool.h"

#define MOST_EDGES 5000

struct edge {
	UT_hash_handle hh;
	const struct callee *caller, *callee;

	const char *caller_label, *callee_label;
	uint64_t calls;
	struct cost cost;
};

/* In a recursion, the outermost call between the two has the cost of the inner ones. */
static bool is_outermost(const struct branch *branch)
{
	for (const struct branch *outer = branch->parent; outer->parent; outer = outer->parent)
		if (outer->callee == branch->callee &&
		    outer->parent->callee == branch->parent->callee)
			return false;
	return true;
}

static int costliest_first(const struct edge *a, const struct edge *b)
{
	return a->cost.value != b->cost.value ? ASCENDING(b->cost.value, a->cost.value)
					      : ASCENDING(b->calls, a->calls);
}

void put_edges(struct page *page, const struct export_context *context)
{
	int event = context->chosen;
	struct edge *edges = NULL;
	size_t count = 0;

	for (size_t i = 0; i < context->tree.count; i++) {
		const struct branch *branch = context->tree.branches[i];
		struct edge model = {.callee = branch->callee, .callee_label = branch->short_label},
			    *edge;

		if (!branch->parent)
			continue;
		model.caller = branch->parent->callee;
		model.caller_label = branch->parent->short_label;
		edge = TABLE_GET(edges, model, callee);
		edge->calls += branch->figures.calls;
		if (event != EVENT_CALLS && is_outermost(branch))
			cost_add(&edge->cost, branch->inclusive[event]);
	}
	HASH_SORT(edges, costliest_first);
	put_html(page, "<template id=\"edges\" data-event=\"%s\"%s>",
		 export_event_name(context, event),
		 HASH_COUNT(edges) > MOST_EDGES ? " data-cut" : "");
	for (const struct edge *edge = edges; edge && count < MOST_EDGES;
	     edge = edge->hh.next, count++)
		put_html(
			page,
			"<i data-caller=\"%s\" data-callee=\"%s\" data-calls=\"%t\" data-cost=\"%t\"></i>\n",
			edge->caller_label, edge->callee_label,
			edge->calls ? format_count(edge->calls) : format_text("-"),
			event == EVENT_CALLS ? format_text("-")
					     : marked_text(page, event, edge->cost));
	put_html(page, "</template><dialog id=\"neighbours\"></dialog>\n");
	FREE_TABLE(edges, (void)0);
}
