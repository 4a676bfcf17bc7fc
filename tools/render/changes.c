#include "render/changes.h"

#include <math.h>

#include "model/shorten.h"
#include "render/csv.h"
#include "render/grid.h"
#include "render/json.h"
#include "render/units.h"
#include "tool.h"

static const char *const verdicts[] = {
	[UNMEASURED] = "not measured",
	[UNCHANGED] = "same",
	[WITHIN_NOISE] = "within noise",
	[ROSE] = "rose",
	[FELL] = "fell",
	[APPEARED] = "new",
	[VANISHED] = "vanished",
};

static const struct event calls = {.name = COMPARED_CALLS}, items = {.name = COMPARED_ITEMS};

/* What is shown of one event; of calls, when `event` is NULL. */
struct listing {
	const struct view *view;
	const struct comparison *comparison;
	const struct event *event;
	struct change *changes;
	size_t count, shown;
	void *context;
};

static int weightiest_first(const void *first, const void *second)
{
	const struct change *a = first, *b = second;
	int order = ASCENDING(b->weight, a->weight);

	return order ? order : strcmp(a->pair->label, b->pair->label);
}

struct change *list_changes(const struct view *view, const struct comparison *comparison,
			    const char *event, size_t *count)
{
	struct change *changes =
		checked(calloc(HASH_COUNT(comparison->pairs) + 1, sizeof(*changes)));

	*count = 0;
	TABLE_EACH(comparison->pairs, pair)
		if (query_matches(&view->query, pair->name)) {
			changes[*count] = compare_pair(comparison, pair, event);
			*count += changes[*count].per_run || pair->sides[OLD].all.calls ||
				  pair->sides[NEW].all.calls;
		}
	qsort(changes, *count, sizeof(*changes), weightiest_first);
	return changes;
}

static void show_event(struct listing listing, void (*show)(const struct listing *))
{
	listing.changes = list_changes(listing.view, listing.comparison,
				       listing.event ? listing.event->name : NULL, &listing.count);
	listing.shown = PMS_MIN(listing.count, listing.view->row_limit);
	show(&listing);
	free(listing.changes);
}

/* Each event that both sides have; or calls, if there is none. Then what a gate asks for. */
static void show_events(struct listing listing, void (*show)(const struct listing *))
{
	const struct profile *old = listing.comparison->profiles[OLD];

	for (size_t i = 0; i < old->event_count; i++) {
		if (!event_is_in_rows(&old->events[i]) ||
		    profile_find_event(listing.comparison->profiles[NEW], old->events[i].name) < 0)
			continue;
		listing.event = &old->events[i];
		show_event(listing, show);
	}
	if (!listing.event || listing.comparison->shows_calls) {
		listing.event = listing.event ? &calls : NULL;
		show_event(listing, show);
	}
	listing.event = &items;
	if (listing.comparison->shows_items)
		show_event(listing, show);
}

const char *change_unit(const struct change *change)
{
	return change->per_run ? "run" : change->per_item ? "item" : "call";
}

char *format_change(double percent)
{
	if (isinf(percent))
		return format_text("from 0");
	return format_text(percent == 0		   ? "%.0f%%"
			   : fabs(percent) < 0.995 ? "%+.2f%%"
						   : "%+.1f%%",
			   percent);
}

static char *cost_cell(const struct listing *listing, double cost)
{
	if (isnan(cost))
		return format_text("-");
	return listing->event && listing->event->in_nanoseconds ? format_time(cost)
								: format_amount(cost);
}

static void set_row(const struct listing *listing, struct grid_column *column, size_t row,
		    char *label)
{
	const struct change *change = &listing->changes[row];

	grid_set(column++, row, label);
	for (int side = OLD; side < SIDES; side++)
		grid_set(column++, row,
			 pair_has_calls(listing->comparison, change->pair, side)
				 ? format_count(change->pair->sides[side].all.calls)
				 : NULL);
	grid_set(column++, row, format_text("%s", change_unit(change)));
	for (int side = OLD; side < SIDES; side++)
		grid_set(column++, row, cost_cell(listing, change->costs[side]));
	grid_set(column++, row, isnan(change->percent) ? NULL : format_change(change->percent));
	grid_set(column++, row,
		 isfinite(change->margin) ? format_text("%.1f%%", change->margin) : NULL);
	grid_set(column, row, format_text("%s", verdicts[change->verdict]));
}

/* A label with a key is left whole, since the key may be any text. */
static void set_rows(const struct listing *listing, struct grid_column *columns)
{
	struct short_name *names = checked(calloc(listing->shown + 1, sizeof(*names)));
	char **labels = checked(calloc(listing->shown + 1, sizeof(*labels)));

	for (size_t i = 0; i < listing->shown; i++) {
		const struct pair *pair = listing->changes[i].pair;

		names[i] = (struct short_name){.full = pair->label,
					       .length = pair->has_key ? 0 : strlen(pair->label),
					       .shortened = &labels[i]};
	}
	shorten_names(names, listing->shown);
	for (size_t i = 0; i < listing->shown; i++)
		set_row(listing, columns, i, labels[i]);
	free(labels);
	free(names);
}

static void show_grid(const struct listing *listing)
{
	const struct event *event = listing->event ? listing->event : &calls;
	struct grid grid = {.row_count = listing->shown};

	grid_add_column(&grid, "", "callee", true);
	grid_add_column(&grid, "calls", "old", false);
	grid_add_column(&grid, "calls", "new", false);
	grid_add_column(&grid, "", "per", true);
	grid_add_column(&grid, "", "old", false);
	grid_add_column(&grid, "", "new", false);
	grid_add_column(&grid, "", "change", false);
	grid_add_column(&grid, "", "noise", false);
	grid_add_column(&grid, "", "verdict", true);
	set_rows(listing, grid.columns);
	print_title(listing->view,
		    format_text(event == &calls || event == &items ? "%s" : "%s, with callees",
				event->name));
	grid_print(&grid, listing->view);
	grid_free(&grid);
	if (listing->count > listing->shown)
		print_wrapped(listing->view,
			      format_text("and %zu more", listing->count - listing->shown));
}

void render_changes(const struct view *view, const struct comparison *comparison)
{
	const size_t *runs = comparison->run_counts;

	for (int side = OLD; side < SIDES; side++) {
		const struct process *longest = comparison->profiles[side]->longest;

		print_wrapped(view, format_text("%s: %s, %zu run%s, on %s", side ? "new" : "old",
						longest->program, PMS_MAX(runs[side], 1),
						plural(PMS_MAX(runs[side], 1)), longest->cpu));
	}
	show_events((struct listing){.view = view, .comparison = comparison}, show_grid);
	print_gap(view);
	print_wrapped(
		view,
		format_text(
			runs[OLD] > 1 || runs[NEW] > 1
				? "noise: the 95%% interval of the change over the runs, or the probes' noise if that is greater."
				: "One run a side does not show how much runs differ anyway; give a directory of several."));
}

static void put_number(FILE *out, double number)
{
	if (isfinite(number))
		fprintf(out, "%.12g", number);
	fputc(',', out);
}

static void show_csv(const struct listing *listing)
{
	FILE *out = listing->view->out;

	for (const struct change *change = listing->changes;
	     change < listing->changes + listing->shown; change++) {
		csv_text(out, change->pair->label);
		fputc(',', out);
		csv_text(out, change->pair->module);
		fputc(',', out);
		csv_text(out, listing->event ? listing->event->name : "");
		fprintf(out, ",%s,", change_unit(change));
		for (int side = OLD; side < SIDES; side++)
			fprintf(out,
				pair_has_calls(listing->comparison, change->pair, side) ? "%lu,"
											: ",",
				change->pair->sides[side].all.calls);
		put_number(out, change->costs[OLD]);
		put_number(out, change->costs[NEW]);
		put_number(out, change->percent);
		put_number(out, change->margin);
		fprintf(out, "%s\r\n", verdicts[change->verdict]);
	}
}

void render_changes_csv(const struct view *view, const struct comparison *comparison)
{
	fputs("callee,module,event,per,old_calls,new_calls,old,new,change,noise,verdict\r\n",
	      view->out);
	show_events((struct listing){.view = view, .comparison = comparison}, show_csv);
}

static void show_json(const struct listing *listing)
{
	for (const struct change *change = listing->changes;
	     change < listing->changes + listing->shown; change++) {
		struct json_object *row = add_object(listing->context, NULL);

		add_text(row, "callee", change->pair->label);
		add_text(row, "module", change->pair->module);
		add_text(row, "event", listing->event ? listing->event->name : NULL);
		add_text(row, "per", change_unit(change));
		add_integer(row, "old_calls",
			    pair_has_calls(listing->comparison, change->pair, OLD),
			    change->pair->sides[OLD].all.calls);
		add_integer(row, "new_calls",
			    pair_has_calls(listing->comparison, change->pair, NEW),
			    change->pair->sides[NEW].all.calls);
		add_number(row, "old", change->costs[OLD]);
		add_number(row, "new", change->costs[NEW]);
		add_number(row, "change", change->percent);
		add_number(row, "noise", change->margin);
		add_text(row, "verdict", verdicts[change->verdict]);
	}
}

void render_changes_json(const struct view *view, const struct comparison *comparison)
{
	struct json_object *top = checked(json_object_new_object());

	show_events((struct listing){.view = view,
				     .comparison = comparison,
				     .context = add_array(top, "rows")},
		    show_json);
	print_json(view->out, top);
}
