/* Prints the result of 'pmshim diff' as a table, CSV or JSON. */
#pragma once

#include "model/compare.h"
#include "render/render.h"

/* The changes of the callees that match the view's filter, greatest first. The array is
 * allocated. */
struct change *list_changes(const struct view *view, const struct comparison *comparison,
			    const char *event, size_t *count);
/* Such as +2.0%. Allocated. */
char *format_change(double percent);

void render_changes(const struct view *view, const struct comparison *comparison);
void render_changes_csv(const struct view *view, const struct comparison *comparison);
void render_changes_json(const struct view *view, const struct comparison *comparison);
/* What its costs are for: "item", "call" or "run". */
const char *change_unit(const struct change *change);
