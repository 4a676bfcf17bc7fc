/* What `pmshim list` prints of bundles, events and presets. Each returns the exit status. */
#pragma once

#include "rt/base.h"

/* `names` is a list, or NULL for a line on each bundle. */
int catalog_bundles(const char *names);
/* The built-in bundles for every CPU, as docs/bundles.md has them. */
int catalog_bundles_as_markdown(void);
/* `text` is a list of events, a glob over their names, or NULL for all that the kernel names. */
int catalog_events(const char *text);
/* `name` may be NULL. */
int catalog_presets(const char *name);

/* Lists say "no" with a number, and give each different reason once, at the end. */
struct footnotes {
	const char *reasons[32];
	unsigned count;
};

/* To be freed. `reason` must last until they are printed. */
char *footnotes_add(struct footnotes *notes, const char *verdict, const char *reason);
void footnotes_print(const struct footnotes *notes);
