/* A table of text, which grid.h fills in and prints, and markup.h prints as Markdown or HTML. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct grid_column {
	char *group; /* a heading over adjacent columns that share it; may be empty */
	char *title;
	char **cells;
	size_t width;
	bool is_used;
	bool is_text; /* aligned left, and shortened if need be */
};

/* Set `row_count`, and leave the rest zero. The first column names the rows. */
struct grid {
	size_t row_count, column_count;
	struct grid_column *columns;
};
