/* The views of a profile. */
#pragma once

#include <stdio.h>

#include "model/profile.h"

struct view {
	FILE *out;
	size_t width;	  /* of the terminal, or SIZE_MAX */
	size_t most_rows; /* or SIZE_MAX */
	bool with_notes;
};

/* A view as wide as COLUMNS or the terminal says, with everything in it. */
struct view view_for(FILE *out);

void render_summary(const struct view *view, const struct profile *profile);
void render_hooks(const struct view *view, const struct profile *profile);
void render_rows_csv(FILE *out, const struct profile *profile);
void render_hooks_csv(FILE *out, const struct profile *profile);
