/* Lays out tables and wrapped text for a terminal. Control characters are escaped on the way in. */
#pragma once

#include "render/grid_data.h"
#include "render/render.h"

/* The blanks between two columns. */
#define GRID_GAP 2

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
