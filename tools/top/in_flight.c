#include "top/in_flight.h"

#include "render/grid.h"
#include "render/units.h"
#include "tool.h"

#define MOST_ROWS 12
#define NARROWEST_NAME 16

/* The name is last, so that a script which picks rows by their first word takes none of these. */
enum { CALLS, OLDEST, PID, THREAD, NAME };

void in_flight_add(struct in_flight **table, const struct thread *threads)
{
	TABLE_EACH(threads, thread) {
		TABLE_EACH(thread->rows, row) {
			struct in_flight model = {.callee = row->node->callee}, *entry;
			uint64_t age = rare_of(&row->figures)->open_for;

			if (!row->figures.open || !age || !thread->process)
				continue;
			entry = TABLE_GET(*table, model, callee);
			entry->calls += row->figures.open;
			if (age > entry->oldest_ns) {
				entry->oldest_ns = age;
				entry->pid = thread->process->pid;
				entry->tid = thread->tid;
			}
		}
	}
}

static int oldest_first(const struct in_flight *a, const struct in_flight *b)
{
	return ASCENDING(b->oldest_ns, a->oldest_ns);
}

void in_flight_sort(struct in_flight **table)
{
	HASH_SORT(*table, oldest_first);
}

void in_flight_print(const struct in_flight *table, const struct view *view)
{
	static const char *const titles[] = {"calls", "oldest", "pid", "thread", "callee"};
	struct grid grid = {0};
	size_t matching = 0, row = 0, room = view->width;

	TABLE_EACH(table, entry)
		matching += query_matches(&view->query, entry->callee->name);
	grid.row_count =
		PMS_MIN(matching, view->row_limit == SIZE_MAX ? MOST_ROWS : view->row_limit);
	if (!grid.row_count)
		return;
	for (size_t i = 0; i < PMS_COUNT(titles); i++)
		grid_add_column(&grid, "", titles[i], i == NAME);
	TABLE_EACH(table, entry) {
		if (row == grid.row_count || !query_matches(&view->query, entry->callee->name))
			continue;
		grid_set(&grid.columns[CALLS], row, format_count(entry->calls));
		grid_set(&grid.columns[OLDEST], row, format_time((double)entry->oldest_ns));
		grid_set(&grid.columns[PID], row, format_text("%lu", entry->pid));
		grid_set(&grid.columns[THREAD], row,
			 entry->tid == entry->pid ? NULL : format_text("%lu", entry->tid));
		grid_set(&grid.columns[NAME], row++, format_text("%s", entry->callee->name));
	}
	/* A long name is cut, or it would go to a table of its own below. */
	for (size_t i = 0; i < NAME; i++)
		room -= PMS_MIN(room, grid.columns[i].used ? grid.columns[i].width + GRID_GAP : 0);
	grid.columns[NAME].width = PMS_MIN(grid.columns[NAME].width, PMS_MAX(room, NARROWEST_NAME));
	print_title(view, format_text("In flight%s", matching > row ? ", the oldest" : ""));
	grid_print(&grid, view);
	grid_free(&grid);
}
