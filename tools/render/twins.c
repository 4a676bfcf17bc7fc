/* The lines under the main table that say which rows count other functions' calls too. */
#include "plan/twins.h"

#include "render/page.h"
#include "tool.h"

#define MOST_NAMED 3

static const struct line *shown_line(const struct page *page, const struct section *section,
				     const struct function *function)
{
	for (size_t i = 0; i < page_rows(page, section); i++)
		if (section->lines[i]->callee && section->lines[i]->callee->function == function)
			return section->lines[i];
	return NULL;
}

void print_twins(const struct page *page, const struct section *section)
{
	size_t count = 0;

	TABLE_EACH(page->profile->hooks, hook) {
		const char *note = strstr(hook->reason, PMS_TWINS_OPENING);
		const struct line *line = note ? shown_line(page, section, hook->function) : NULL;

		if (!line || count++ >= MOST_NAMED)
			continue;
		if (count == 1)
			print_gap(page->view);
		print_wrapped(page->view, format_text("%s: %s.", line->label, note));
	}
	if (count > MOST_NAMED)
		print_wrapped(
			page->view,
			format_text(
				"The same holds for %zu more; 'pmshim report --hooks' names them.",
				count - MOST_NAMED));
}
