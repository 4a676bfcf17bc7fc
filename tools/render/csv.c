/* 'pmshim report --format csv'. The columns come from columns.c. */
#include "render/csv.h"

#include <unistd.h>

#include "render/columns.h"
#include "tool.h"

void csv_text(FILE *out, const char *text)
{
	bool is_plain = true, quoted = strpbrk(text, ",\"\r\n");
	char *safe;

	for (const char *c = text; *c; c++)
		is_plain &= *c >= ' ' && *c <= '~';
	safe = !is_plain && isatty(fileno(out)) ? printable(text) : NULL;
	if (quoted)
		fputc_unlocked('"', out);
	/* A spreadsheet would run it as a formula. */
	if (*text && strchr("=+-@\t\r", *text))
		fputc_unlocked('\'', out);
	for (const char *c = safe ? safe : text; *c; c++) {
		if (*c == '"')
			fputc_unlocked('"', out);
		fputc_unlocked(*c, out);
	}
	if (quoted)
		fputc_unlocked('"', out);
	free(safe);
}

/* Faster than fprintf(), which matters for millions of rows. */
static void put_count(FILE *out, uint64_t count)
{
	char digits[20];
	size_t length = 0;

	do
		digits[length++] = (char)('0' + count % 10);
	while (count /= 10);
	while (length)
		fputc_unlocked(digits[--length], out);
}

static void put_value(FILE *out, struct value value)
{
	if (value.kind == VALUE_TEXT)
		csv_text(out, value.text);
	else if (value.kind != VALUE_NONE)
		put_count(out, value.number);
	free(value.allocated);
}

/* A record without a line gives the header. */
static void put_record(const struct record *record)
{
	const struct column *column = NULL;
	FILE *out = record->page->view->out;

	for (bool is_first = true; (column = columns_next_in_csv(column, record->page));
	     is_first = false) {
		if (!is_first)
			fputc_unlocked(',', out);
		if (record->line)
			put_value(out, column->value(record));
		else
			fputs(column->name, out);
	}
	fputs("\r\n", out);
}

/* One record for each event, or one without an event if calls were only counted. */
static void put_records(struct record record)
{
	const struct profile *profile = record.page->profile;
	bool any = false;

	for (record.event = 0; record.event < (int)profile->event_count; record.event++) {
		if (!event_is_in_rows(&profile->events[record.event]))
			continue;
		if (record.event == record.page->rollup.samples ||
		    line_has_calls(&record.page->rollup, record.line))
			put_record(&record);
		any = true;
	}
	record.event = -1;
	if (!any)
		put_record(&record);
}

static void put_lines(struct page *page, const struct section *section)
{
	for (size_t i = 0; i < page_rows(page, section); i++) {
		section_prefetch(section, i);
		put_records((struct record){page, section, section->lines[i],
					    .figures = &section->lines[i]->figures});
	}
}

static void put_branches(struct page *page, const struct section *section)
{
	struct tree tree = tree_make(&page->rollup, section);

	for (size_t i = 0, listed = 0; i < tree.count && listed < page->view->row_limit; i++) {
		const struct branch *branch = tree.branches[i];

		if (!view_lists_branch(page->view, branch))
			continue;
		put_records((struct record){page, section, branch->line, &branch->figures,
					    .branch = branch});
		listed++;
	}
	tree_free(&tree);
}

void render_rows_csv(const struct view *view, const struct profile *profile)
{
	struct page page = page_make(view, profile);

	put_record(&(struct record){.page = &page});
	TABLE_EACH(page.rollup.sections, section)
		(view->focus ? put_branches : put_lines)(&page, section);
	page_free(&page);
}
