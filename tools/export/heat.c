/* A heat map of the costliest callees, by rank, process or thread. */
#include <math.h>

#include "export/charts.h"
#include "tool.h"

#define MAPPED_CALLEES 24
#define MOST_COLUMNS 256
/* With more columns than this, a cell has no room for its figure. */
#define LABELLED_COLUMNS 12

struct map {
	struct page *page;
	struct rollup rollup;
	char *labels[MOST_COLUMNS];
	const struct section *columns[MOST_COLUMNS];
	size_t count, all;
};

static enum grouping grouping_for(const struct profile *profile)
{
	TABLE_EACH(profile->processes, process)
		if (*process->rank && process->rank != profile->longest->rank)
			return BY_RANK;
	return profile->process_count > 1 ? BY_PROCESS : BY_THREAD;
}

static char *label_of(const struct map *map, const struct section *section)
{
	if (map->rollup.query.by == BY_THREAD)
		return thread_label(map->page->profile, section->threads[0]);
	if (!section->process)
		return format_text("merged");
	if (map->rollup.query.by == BY_PROCESS)
		return process_label(map->page->profile, section->process);
	return *section->rank ? format_text("rank %s", section->rank) : format_text("no rank");
}

static void choose_columns(struct map *map)
{
	TABLE_EACH(map->rollup.sections, section) {
		if (!section->callees || map->all++ >= MOST_COLUMNS)
			continue;
		map->labels[map->count] = label_of(map, section);
		map->columns[map->count++] = section;
	}
}

static void put_cell(const struct map *map, size_t column, const struct line *line, double most)
{
	int time = map->rollup.time;
	double self = line ? line_self(&map->rollup, line, time) : NAN;
	char *text =
		line ? marked_text(
			       map->page, time,
			       (struct cost){.value = self,
					     .noise = line->timing.noise,
					     .measured = !isnan(self),
					     .is_estimate = line->timing.is_estimate,
					     .is_open = rare_of(&line->figures)->open_time.total})
		     : format_text("no calls");

	put_html(map->page, "<td style=\"--v:%f\" title=\"%s: %s\"><span>%s</span></td>",
		 self > 0 ? self / most : 0, map->labels[column], text, text);
	free(text);
}

static double greatest(const struct map *map)
{
	double most = 0;

	for (size_t i = 0; i < map->count; i++)
		TABLE_EACH(map->columns[i]->callees, line)
			most = fmax(most, line_self(&map->rollup, line, map->rollup.time));
	return most;
}

static void put_row(const struct map *map, const struct line *whole, double most)
{
	put_html(map->page, "<tr><th scope=\"row\" class=\"text\">%s</th>", whole->label);
	for (size_t i = 0; i < map->count; i++)
		put_cell(map, i, section_line(map->columns[i], whole->callee), most);
	put_html(map->page, "</tr>\n");
}

static void put_map(const struct map *map, const struct section *section)
{
	static const char *const nouns[] = {
		[BY_THREAD] = "thread", [BY_PROCESS] = "process", [BY_RANK] = "rank"};
	double most = greatest(map);

	put_html(map->page,
		 "<h2>Self %s by %s</h2><div class=\"scroll\" tabindex=\"0\"><table class=\"heat "
		 "%s\"><thead><tr><td></td>",
		 profile_clock_name(map->page->profile), nouns[map->rollup.query.by],
		 map->count > LABELLED_COLUMNS ? "dense" : "");
	for (size_t i = 0; i < map->count; i++)
		put_html(map->page, "<th scope=\"col\">%s</th>", map->labels[i]);
	put_html(map->page, "</tr></thead>\n");
	for (size_t i = 0; i < PMS_MIN(section->line_count, MAPPED_CALLEES); i++)
		put_row(map, section->lines[i], most);
	put_html(map->page, "</table></div>\n");
	if (map->all > map->count)
		print_wrapped(map->page->view,
			      format_text("These are the first %zu of %zu.", map->count, map->all));
}

void draw_heat_map(struct page *page, const struct section *section)
{
	struct query query = {.by = grouping_for(page->profile), .raw = page->view->query.raw};
	struct map map = {.page = page, .rollup = rollup_make(page->profile, query)};

	choose_columns(&map);
	if (map.count > 1 && map.rollup.time >= 0)
		put_map(&map, section);
	for (size_t i = 0; i < map.count; i++)
		free(map.labels[i]);
	rollup_free(&map.rollup);
}
