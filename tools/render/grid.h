/* Lays out tables and wrapped text for a terminal. Control characters are escaped on the way in. */
#pragma once

#include "render/render.h"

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

/* The column is valid until the next is added. */
struct grid_column *grid_add_column(struct grid *grid, const char *group, const char *title,
				    bool is_text);
/* Frees `text`. A cell that is never set is blank, and a column of such cells is left out. */
void grid_set(struct grid_column *column, size_t row, char *text);
/* Columns that do not fit go into further tables below, each with the first column again. */
void grid_print(struct grid *grid, const struct view *view);
void grid_free(struct grid *grid);

/* One line, or several with a hanging indent if the view is too narrow. Frees `text`. */
void print_wrapped(const struct view *view, char *text);
/* Prints a blank line and a title. Frees `text`. */
void print_title(const struct view *view, char *text);
void print_gap(const struct view *view);
