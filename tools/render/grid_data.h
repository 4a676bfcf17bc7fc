/* A table of text, which grid.h fills in and prints, and markup.h prints as Markdown or HTML. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct grid_column {
	char *group; /* a heading over adjacent columns that share it; may be empty */
	char *title;
	/* The texts of the cells lie one after another, and grid_cell() finds them. */
	char *texts;
	size_t used, size;
	size_t *starts; /* by row: 1 more than the offset in `texts`, or 0 for a blank */
	size_t width;
	bool is_text; /* aligned left, and shortened if need be */
};

/* Set `row_count`, and leave the rest zero. The first column names the rows. */
struct grid {
	size_t row_count, column_count;
	struct grid_column *columns;
};

static inline const char *grid_cell(const struct grid_column *column, size_t row)
{
	return column->starts[row] ? column->texts + column->starts[row] - 1 : "";
}
