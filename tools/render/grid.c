#include "render/grid.h"

#include <wchar.h>

#include "render/markup.h"
#include "tool.h"

#define ELLIPSIS ".."

/* How many bytes of the text fit in `limit` cells, and in *width how many cells they take. */
static size_t fit(const char *text, size_t limit, size_t *width)
{
	size_t at = 0, length = strlen(text);

	for (*width = 0; at < length;) {
		mbstate_t state = {0};
		wchar_t character = L'?';
		size_t bytes = mbrtowc(&character, text + at, length - at, &state);
		int cells = wcwidth(character);

		if (*width + (cells < 0 ? 1 : cells) > limit)
			break;
		*width += cells < 0 ? 1 : cells;
		at += bytes <= length - at ? bytes : 1;
	}
	return at;
}

/* The length of the text's start that is printable ASCII. */
static size_t plain_length(const char *text)
{
	size_t length = 0;

	while (text[length] >= ' ' && text[length] <= '~')
		length++;
	return length;
}

static size_t width_of(const char *text)
{
	size_t width = plain_length(text);

	if (text[width])
		fit(text, SIZE_MAX, &width);
	return width;
}

struct grid_column *grid_add_column(struct grid *grid, const char *group, const char *title,
				    bool is_text)
{
	struct grid_column *column;

	grid->columns =
		checked(reallocarray(grid->columns, grid->column_count + 1, sizeof(*column)));
	column = &grid->columns[grid->column_count++];
	*column = (struct grid_column){
		.starts = checked(calloc(grid->row_count + 1, sizeof(size_t))), .is_text = is_text};
	column->group = printable(group);
	column->title = printable(title);
	column->width = width_of(column->title);
	return column;
}

static void add_cell(struct grid_column *column, size_t row, const char *text)
{
	size_t size = strlen(text) + 1;

	if (size > column->size - column->used) {
		column->size += column->size / 2 + size;
		column->texts = checked(realloc(column->texts, column->size));
	}
	memcpy(column->texts + column->used, text, size);
	column->starts[row] = column->used + 1;
	column->used += size;
	column->width = PMS_MAX(column->width, width_of(text));
}

void grid_set(struct grid_column *column, size_t row, char *text)
{
	char *safe;

	if (!text)
		return;
	safe = text[plain_length(text)] ? printable(text) : NULL;
	add_cell(column, row, safe ? safe : text);
	free(safe);
	free(text);
}

/* Cuts out the middle of the text, because long names tend to differ at the ends. */
static void put_shortened(FILE *out, const char *text, size_t whole, size_t room)
{
	size_t kept = room - strlen(ELLIPSIS), head, skipped;
	size_t head_bytes = fit(text, kept / 2, &head);
	size_t tail = fit(text, whole - (kept - head), &skipped);

	/* A wide character may straddle the cut. */
	if (whole - skipped > kept - head)
		tail = fit(text, skipped + 2, &skipped);
	fprintf(out, "%.*s" ELLIPSIS "%s%*s", (int)head_bytes, text, text + tail,
		(int)(kept - head - (whole - skipped)), "");
}

/* Padding is held back in *blanks until more text follows, so that no line ends in spaces. */
static void put_cell(FILE *out, const struct grid_column *column, const char *text, size_t *blanks)
{
	size_t width = width_of(text), spare = column->width - PMS_MIN(width, column->width);

	if (width) {
		for (size_t i = *blanks + (column->is_text ? 0 : spare); i; i--)
			fputc_unlocked(' ', out);
		if (width > column->width)
			put_shortened(out, text, width, column->width);
		else
			fputs_unlocked(text, out);
		*blanks = column->is_text ? spare : 0;
	} else {
		*blanks += spare;
	}
	*blanks += GRID_GAP;
}

static bool same_group(const struct grid_column *a, const struct grid_column *b)
{
	return *a->group && strcmp(a->group, b->group) == 0;
}

/* The end of the group that begins at `first`, and in *width what its columns take together. */
static size_t span_group(const struct grid_column *columns, size_t first, size_t end, size_t *width)
{
	size_t next = first + 1;

	for (*width = columns[first].width;
	     next < end && same_group(&columns[first], &columns[next]);)
		*width += GRID_GAP + columns[next++].width;
	return next;
}

static void print_groups(const struct grid *grid, FILE *out, size_t first, size_t end)
{
	size_t blanks = grid->columns[0].width + GRID_GAP;
	bool any = false;

	for (size_t i = first, next; i < end; i = next) {
		struct grid_column span = {0};

		next = span_group(grid->columns, i, end, &span.width);
		put_cell(out, &span, grid->columns[i].group, &blanks);
		any |= *grid->columns[i].group != '\0';
	}
	if (any)
		fputc('\n', out);
}

static void print_table(const struct grid *grid, FILE *out, size_t first, size_t end)
{
	print_groups(grid, out, first, end);
	for (size_t line = 0; line <= grid->row_count; line++) {
		size_t blanks = 0;

		for (size_t i = 0; i < end; i = i ? i + 1 : first) {
			const struct grid_column *column = &grid->columns[i];

			put_cell(out, column, line ? grid_cell(column, line - 1) : column->title,
				 &blanks);
		}
		fputc('\n', out);
	}
}

static void widen_for_groups(struct grid *grid)
{
	for (size_t i = 1, next, width; i < grid->column_count; i = next) {
		next = span_group(grid->columns, i, grid->column_count, &width);
		grid->columns[i].width += PMS_MAX(width_of(grid->columns[i].group), width) - width;
	}
}

/* Narrows the names until all columns fit side by side, but to no less than 2/5 of the width. */
static void narrow_columns(struct grid *grid, size_t width)
{
	struct grid_column *names = &grid->columns[0];
	size_t others = 0;

	for (size_t i = 1; i < grid->column_count; i++)
		others += GRID_GAP + grid->columns[i].width;
	names->width =
		PMS_MIN(names->width, PMS_MAX(width - PMS_MIN(others, width), width / 5 * 2));
	for (size_t i = 1; i < grid->column_count; i++)
		grid->columns[i].width =
			PMS_MIN(grid->columns[i].width, width - names->width - GRID_GAP);
}

/* The first column that goes to the next table. A group of columns is split only if it must be. */
static size_t end_of_table(const struct grid *grid, size_t first, size_t width)
{
	const struct grid_column *columns = grid->columns;
	size_t used = columns[0].width, end = first, whole;

	while (end < grid->column_count &&
	       (end == first || used + GRID_GAP + columns[end].width <= width))
		used += GRID_GAP + columns[end++].width;
	for (whole = end; whole > first && whole < grid->column_count &&
			  same_group(&columns[whole - 1], &columns[whole]);)
		whole--;
	return whole > first ? whole : end;
}

static void free_column(struct grid_column *column)
{
	free(column->texts);
	free(column->starts);
	free(column->group);
	free(column->title);
}

static void drop_unused_columns(struct grid *grid)
{
	size_t kept = 1;

	for (size_t i = 1; i < grid->column_count; i++)
		if (grid->columns[i].used)
			grid->columns[kept++] = grid->columns[i];
		else
			free_column(&grid->columns[i]);
	grid->column_count = kept;
}

void grid_print(struct grid *grid, const struct view *view)
{
	drop_unused_columns(grid);
	if (view->markup) {
		markup_grid(view, grid);
		return;
	}
	widen_for_groups(grid);
	narrow_columns(grid, view->width);
	for (size_t first = 1, end; first < grid->column_count; first = end) {
		end = end_of_table(grid, first, view->width);
		if (first > 1)
			fputc('\n', view->out);
		print_table(grid, view->out, first, end);
	}
}

void grid_free(struct grid *grid)
{
	for (size_t i = 0; i < grid->column_count; i++)
		free_column(&grid->columns[i]);
	free(grid->columns);
}

static void wrap(const struct view *view, const char *text)
{
	char *safe = printable(text);
	size_t indent = 0, width;

	for (const char *rest = safe; *rest; indent = GRID_GAP) {
		size_t length = fit(rest, view->width - indent, &width), words = length;

		while (rest[length] && words && rest[words] != ' ')
			words--;
		length = words ? words : length;
		fprintf(view->out, "%*s%.*s\n", (int)indent, "", (int)length, rest);
		rest += length + (rest[length] == ' ');
	}
	free(safe);
}

void print_wrapped(const struct view *view, char *text)
{
	if (view->markup)
		markup_paragraph(view, text, false);
	else
		wrap(view, text);
	free(text);
}

void print_gap(const struct view *view)
{
	if (!view->markup)
		fputc('\n', view->out);
}

void print_title(const struct view *view, char *text)
{
	print_gap(view);
	if (view->markup)
		markup_paragraph(view, text, true);
	else
		wrap(view, text);
	free(text);
}
