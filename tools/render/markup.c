#include "render/markup.h"

#include <ctype.h>

#include "tool.h"

static void put_html(FILE *out, const char *text)
{
	for (; *text; text++)
		fprintf(out, strchr("&<>\"'", *text) ? "&#%d;" : "%c", *text);
}

static bool is_in_word(char c)
{
	return isalnum((unsigned char)c);
}

/* Whether Markdown could take the character at `at` for anything but itself. */
static bool is_special(const char *text, const char *at)
{
	if (*at == '_')
		return at == text || !is_in_word(at[-1]) || !is_in_word(at[1]);
	/* These would make links. */
	if ((*at == ':' && at[1] == '/') ||
	    (*at == '.' && at - text >= 3 && !strncmp(at - 3, "www", 3)))
		return true;
	/* These would begin a list, or underline a heading. */
	if (at[1] && strchr("-+=.)", *at) && text + strspn(text, "0123456789") == at)
		return at == text || at[1] == ' ';
	return strchr("\\`*[]|~#$@", *at);
}

static void put_markdown(FILE *out, const char *text)
{
	for (; *text == ' '; text++)
		fputs("&nbsp;", out);
	for (const char *at = text; *at; at++) {
		if (strchr("<>&", *at))
			fputs(*at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;", out);
		else
			fprintf(out, is_special(text, at) ? "\\%c" : "%c", *at);
	}
}

void markup_text(const struct view *view, const char *text)
{
	char *safe = printable(text);

	(view->markup == MARKUP_HTML ? put_html : put_markdown)(view->out, safe);
	free(safe);
}

void markup_paragraph(const struct view *view, const char *text, bool is_title)
{
	bool is_html = view->markup == MARKUP_HTML;

	fputs(is_html ? is_title ? "<h2>" : "<p>" : is_title ? "### " : "", view->out);
	markup_text(view, text);
	fputs(is_html ? is_title ? "</h2>\n" : "</p>\n" : "\n\n", view->out);
}

static void put_markdown_grid(FILE *out, const struct grid *grid)
{
	const struct grid_column *end = grid->columns + grid->column_count;

	for (const struct grid_column *column = grid->columns; column < end; column++) {
		char *title = format_text("%s%s%s", column->group, *column->group ? " " : "",
					  column->title);

		fputs("| ", out);
		put_markdown(out, title);
		fputc(' ', out);
		free(title);
	}
	fputs("|\n", out);
	for (const struct grid_column *column = grid->columns; column < end; column++)
		fputs(column->is_text ? "|---" : "|--:", out);
	fputs("|\n", out);
	for (size_t row = 0; row < grid->row_count; row++) {
		for (const struct grid_column *column = grid->columns; column < end; column++) {
			fputs("| ", out);
			put_markdown(out, grid_cell(column, row));
			fputc(' ', out);
		}
		fputs("|\n", out);
	}
	fputc('\n', out);
}

static void put_html_grid(FILE *out, const struct grid *grid)
{
	const struct grid_column *end = grid->columns + grid->column_count;

	fputs("<div class=\"scroll\"><table class=\"sortable\"><thead><tr>", out);
	for (const struct grid_column *column = grid->columns; column < end; column++) {
		fprintf(out, "<th scope=\"col\"%s><button><small>",
			column->is_text ? " class=\"text\"" : "");
		put_html(out, column->group);
		fputs("</small> ", out);
		put_html(out, column->title);
		fputs("</button></th>", out);
	}
	fputs("</tr></thead><tbody>\n", out);
	for (size_t row = 0; row < grid->row_count; row++) {
		fputs("<tr>", out);
		for (const struct grid_column *column = grid->columns; column < end; column++) {
			fputs(column->is_text ? "<td class=\"text\">" : "<td>", out);
			put_html(out, grid_cell(column, row));
			fputs("</td>", out);
		}
		fputs("</tr>\n", out);
	}
	fputs("</tbody></table></div>\n", out);
}

void markup_grid(const struct view *view, const struct grid *grid)
{
	(view->markup == MARKUP_HTML ? put_html_grid : put_markdown_grid)(view->out, grid);
}
