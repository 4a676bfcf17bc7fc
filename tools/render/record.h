/* The input of every column and cell, and the exact value that a column gives for it. */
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

static inline struct sums record_sums(const struct record *record)
{
	return figures_sums(record->figures, record->event);
}

static inline bool record_is_time(const struct record *record)
{
	return record->event == record->page->rollup.time;
}

struct value {
	/* VALUE_NONE is empty in CSV and null in JSON. VALUE_BOOL is 1 or 0 in CSV. */
	enum { VALUE_NONE, VALUE_COUNT, VALUE_BOOL, VALUE_TEXT } kind;
	uint64_t number;
	const char *text;
	char *allocated;      /* for the caller to free, or NULL */
	bool is_null_in_json; /* a count that does not apply, which CSV prints as 0 */
};
