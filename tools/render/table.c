#include "render/table.h"

#include "elf/names.h"
#include "render/grid.h"
#include "render/units.h"
#include "tool.h"

struct table {
	const struct profile *profile;
	const struct row *first;
	struct grid grid;
	int event;	 /* that the column being filled is about */
	double all_self; /* time, over the rows of the same thread, shown or not */
	bool has_gaps;
};

/* Each gives a cell's text, or NULL for a blank. */
typedef char *cell_maker(struct table *table, const struct row *row, struct sums sums);

static char *not_measured(struct table *table)
{
	table->has_gaps = true;
	return format_text("-");
}

/* `amount` of the event over `calls` calls, divided by `per`. */
static char *cost(struct table *table, uint64_t amount, uint64_t calls, uint64_t per)
{
	double value = per ? (double)amount / (double)per : 0;

	if (!calls || !per)
		return not_measured(table);
	return table->profile->events[table->event].in_nanoseconds ? format_time(value)
								   : format_amount(value);
}

#define MAYBE_UNUSED __attribute__((unused))
#define CELL(name)                                                                                 \
	static char *name(MAYBE_UNUSED struct table *table, MAYBE_UNUSED const struct row *row,    \
			  MAYBE_UNUSED struct sums sums)

CELL(module_cell)
{
	return format_text("%s", row->function.module);
}

CELL(calls_cell)
{
	return format_count(row->calls);
}

CELL(idle_cell)
{
	return sums.idle ? format_count(sums.idle) : NULL;
}

CELL(open_cell)
{
	return row->open ? format_count(row->open) : NULL;
}

CELL(missed_cell)
{
	uint64_t read = sums.measured + sums.idle + row->open;

	return read < row->calls ? format_count(row->calls - read) : NULL;
}

/* For a counter, only what it missed beyond the clock. */
CELL(counter_missed_cell)
{
	int time = profile_find_event(table->profile, "time");

	return time >= 0 && row_sums(row, time).measured <= sums.measured
		       ? NULL
		       : missed_cell(table, row, sums);
}

CELL(self_cell)
{
	return cost(table, sums.self, sums.measured, 1);
}

CELL(share_cell)
{
	if (!sums.measured || table->all_self <= 0)
		return not_measured(table);
	return format_text("%.1f", 100 * (double)sums.self / table->all_self);
}

CELL(total_cell)
{
	return cost(table, sums.total, sums.outer, 1);
}

CELL(per_call_cell)
{
	return cost(table, sums.self, sums.measured, sums.measured);
}

CELL(per_item_cell)
{
	return row->has_items ? cost(table, sums.self, sums.measured, sums.items) : NULL;
}

CELL(batch_cell)
{
	if (!row->has_items)
		return NULL;
	return sums.measured ? format_amount((double)sums.items / (double)sums.measured)
			     : not_measured(table);
}

/* Each event is averaged over its own measured calls. */
CELL(ipc_cell)
{
	struct sums instructions =
		row_sums(row, profile_find_event(table->profile, "instructions"));

	if (!sums.measured || !instructions.measured || !sums.self)
		return not_measured(table);
	return format_text("%.2f", (double)instructions.self / (double)instructions.measured /
					   ((double)sums.self / (double)sums.measured));
}

/* A column with nothing in it is left out. */
static void add_column(struct table *table, const char *group, const char *title, cell_maker *make)
{
	const struct row *row = table->first;
	struct column *column = NULL;

	for (size_t i = 0; row && i < table->grid.row_count; i++, row = row->hh.next) {
		char *text = make(table, row, row_sums(row, table->event));

		if (text && !column)
			column = grid_add_column(&table->grid, group, title, make == module_cell);
		if (text)
			grid_set(column, i, text);
	}
}

/* An overload gets its parameters, and a static function's namesake its address. */
static char *distinct_name(const struct row *row)
{
	const struct function *function = &row->function;
	char buffer[PMS_NAME_MAX];
	struct pms_text full = PMS_TEXT(buffer);

	if (!row->key && !function->twin && pms_name_demangle(&full, function->symbol, true) &&
	    strcmp(buffer, function->name) != 0)
		return format_text("%s", buffer);
	return format_text("%s@%s", function->name, function->address);
}

/* Returns whether the rows come from more than one module. */
static bool add_names(struct table *table)
{
	struct name {
		const char *key[2];
		bool shared;
		struct name *first;
		UT_hash_handle hh;
	} *names = checked(calloc(table->grid.row_count + 1, sizeof(*names))), *seen = NULL;
	struct column *column = grid_add_column(&table->grid, "", "callee", true);
	const struct row *row = table->first;
	bool several_modules = false;

	for (struct name *name = names; name < names + table->grid.row_count;
	     name++, row = row->hh.next) {
		*name = (struct name){.key = {row->function.name, row->function.module}};
		several_modules |= row->function.module != table->first->function.module;
		HASH_FIND(hh, seen, name->key, sizeof(name->key), name->first);
		if (name->first)
			name->shared = name->first->shared = true;
		else
			HASH_ADD(hh, seen, key, sizeof(name->key), name);
	}
	row = table->first;
	for (size_t i = 0; i < table->grid.row_count; i++, row = row->hh.next)
		grid_set(column, i,
			 names[i].shared ? distinct_name(row)
					 : format_text("%s", row->function.name));
	HASH_CLEAR(hh, seen);
	free(names);
	return several_modules;
}

static void add_time_columns(struct table *table)
{
	bool only_leaves = true;

	for (const struct row *row = table->first; row && same_thread(row, table->first);
	     row = row->hh.next) {
		struct sums sums = row_sums(row, table->event);

		table->all_self += (double)sums.self;
		only_leaves &= sums.total == sums.self;
	}
	add_column(table, "", "self", self_cell);
	add_column(table, "", "%", share_cell);
	if (!only_leaves)
		add_column(table, "", "total", total_cell);
	add_column(table, "self time", "/call", per_call_cell);
	add_column(table, "self time", "/item", per_item_cell);
	add_column(table, "items", "/call", batch_cell);
	add_column(table, "", "idle", idle_cell);
	add_column(table, "", "open", open_cell);
	add_column(table, "", "untimed", missed_cell);
}

bool render_table(const struct view *view, const struct profile *profile, const struct row *first,
		  size_t count)
{
	struct table table = {.profile = profile, .first = first, .grid.row_count = count};
	int time = profile_find_event(profile, "time");

	if (add_names(&table))
		add_column(&table, "", "module", module_cell);
	add_column(&table, "", "calls", calls_cell);
	table.event = time;
	if (time >= 0)
		add_time_columns(&table);
	for (table.event = 0; table.event < (int)profile->event_count; table.event++) {
		const struct event *event = &profile->events[table.event];

		if (event->source && table.event != time) {
			add_column(&table, event->name, "/call", per_call_cell);
			add_column(&table, event->name, "/item", per_item_cell);
			add_column(&table, event->name, "unread", counter_missed_cell);
		}
	}
	table.event = profile_find_event(profile, "cycles");
	if (table.event >= 0 && profile_find_event(profile, "instructions") >= 0)
		add_column(&table, "", "IPC", ipc_cell);

	grid_print(&table.grid, view);
	grid_free(&table.grid);
	return table.has_gaps;
}
