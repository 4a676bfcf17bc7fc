/* The input of every column and cell. */
#pragma once

#include "render/page.h"

/* What a column is asked about: one event of one row. */
struct record {
	struct page *page;
	const struct section *section; /* NULL while the CSV header is written, like the next two */
	const struct line *line;
	const struct figures *figures; /* the line's, or those of one of its call paths */
	const struct branch *branch;   /* that call path, or NULL */
	int event;		       /* an index into the profile's events, or -1 */
};
