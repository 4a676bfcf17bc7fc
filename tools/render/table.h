/* The table of rows in the summary. */
#pragma once

#include "render/render.h"

/* Prints `count` rows, from `first` on. Returns whether any cell says "not measured". */
bool render_table(const struct view *view, const struct profile *profile, const struct row *first,
		  size_t count);
