/* Prints the bundles, events and presets of 'pmshim list'. Each function returns the exit
 * status. */
#pragma once

#include "rt/base.h"

/* Describes the bundles in the comma-separated `names`; with NULL, prints one line for each
 * bundle. */
int catalog_bundles(const char *names);
/* The built-in bundles for every CPU, as docs/bundles.md has them. */
int catalog_bundles_as_markdown(void);
/* `text` is a list of events, a glob over their names, or NULL for all that the kernel names. */
int catalog_events(const char *text);
/* Prints that preset's items; with NULL, one line for each preset. */
int catalog_presets(const char *name);

/* Footnotes keep a list narrow: a row shows only a number, and each distinct reason is printed
 * once, below the list. */
struct footnotes {
	const char *reasons[32];
	unsigned count;
};

/* Returns the verdict with its footnote's number, allocated. `reason` must outlive the printing. */
char *footnotes_add(struct footnotes *notes, const char *verdict, const char *reason);
void footnotes_print(const struct footnotes *notes);
