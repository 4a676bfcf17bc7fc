/* Prints tables and text as Markdown or HTML, escaping whatever would be taken for markup. */
#pragma once

#include "render/grid_data.h"
#include "render/render.h"

/* Prints escaped text. In HTML, it is also safe in an attribute. */
void markup_text(const struct view *view, const char *text);
void markup_paragraph(const struct view *view, const char *text, bool is_title);
void markup_grid(const struct view *view, const struct grid *grid);
