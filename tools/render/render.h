/* Prints a profile as tables, CSV or JSON. A view holds the user's choices of what to show and
 * how. */
#pragma once

#include <stdio.h>

#include "model/rollup.h"

/* A terminal that is narrower is taken to be this wide. */
#define VIEW_NARROWEST 20

enum markup { MARKUP_NONE, MARKUP_MARKDOWN, MARKUP_HTML };
/* What to show of call paths, in place of everything else. */
enum focus { FOCUS_NONE, FOCUS_TREE, FOCUS_CALLERS, FOCUS_CALLEES };

struct view {
	FILE *out;
	size_t width;	  /* of the terminal, or SIZE_MAX */
	size_t row_limit; /* of each table, or SIZE_MAX */
	bool with_notes, with_rates;
	enum markup markup;
	struct query query;
	enum focus focus;
	const char *focus_name; /* whose callers or callees */
};

/* A view as wide as COLUMNS or the terminal says, with everything in it. */
struct view view_for(FILE *out);
/* Sets the stream, width and notes as view_for() does, and keeps what flags have set. */
void view_open(struct view *view, FILE *out);

/* The heading, every table that the profile has figures for, findings and remarks. */
void render_summary(const struct view *view, const struct profile *profile);
/* The main table alone, or one for each section, as the view's query asks. */
void render_rows(const struct view *view, const struct profile *profile);
void render_hooks(const struct view *view, const struct profile *profile);
void render_rows_csv(const struct view *view, const struct profile *profile);
void render_hooks_csv(const struct view *view, const struct profile *profile);
void render_rows_json(const struct view *view, const struct profile *profile);
void render_hooks_json(const struct view *view, const struct profile *profile);
