/* Grids and text as Markdown or HTML. Whatever the text holds, it stays text. */
#pragma once

#include "render/grid.h"

/* In HTML, it is fit for an attribute too. */
void markup_text(const struct view *view, const char *text);
void markup_paragraph(const struct view *view, const char *text, bool is_title);
void markup_grid(const struct view *view, const struct grid *grid);
