#include "render/first_look.h"

#include "render/next_step.h"
#include "render/samples.h"
#include "tool.h"

#define MOST_BY_SELF 20
#define MOST_HOOKED 10
#define LEAST_SELF_SHARE 0.003
#define LEAST_TOTAL_SHARE 0.02

static uint64_t total_of(const struct page *page, const struct line *line)
{
	return figures_sums(&line->figures, page->rollup.samples).total;
}

/* Moves the timed function with the greatest total, from those at `place` and after, to there. */
static bool promote_hooked(const struct page *page, struct section *section, size_t place)
{
	struct line **lines = section->lines, **best = NULL, *line;

	for (struct line **at = lines + place; at < lines + section->line_count; at++)
		if ((*at)->figures.calls && !(*at)->callee->function->is_too_hot &&
		    (!best || total_of(page, *at) > total_of(page, *best)))
			best = at;
	if (!best ||
	    (double)total_of(page, *best) < LEAST_TOTAL_SHARE * (double)section->all_samples)
		return false;
	line = *best;
	memmove(lines + place + 1, lines + place, (best - lines - place) * sizeof(void *));
	lines[place] = line;
	return true;
}

/* Puts the lines to show first, and returns their number. */
static size_t choose_lines(const struct page *page, struct section *section)
{
	size_t count = 0, end;

	while (count < PMS_MIN(section->line_count, MOST_BY_SELF) &&
	       line_weight(&page->rollup, section->lines[count]) >
		       LEAST_SELF_SHARE * (double)section->all_samples)
		count++;
	end = count + MOST_HOOKED;
	while (count < end && promote_hooked(page, section, count))
		count++;
	return count;
}

void render_first_look(const struct view *view, const struct profile *profile)
{
	struct view limited = *view;
	struct page page = page_make(&limited, profile);
	struct section *all = page.rollup.sections;

	print_heading(&page);
	if (all && all->all_samples) {
		limited.row_limit = choose_lines(&page, all);
		print_gap(view);
		print_table(&page, all);
	}
	print_waits(&page);
	print_gap(view);
	print_legend(&page);
	print_next_step(&page);
	page_free(&page);
}
