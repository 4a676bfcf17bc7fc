/* Writes a profile in the formats of other tools. */
#pragma once

#include <stdio.h>

#include "export/source.h"
#include "model/tree.h"

/* Stands for the count of calls, where an event's index would. */
#define EVENT_CALLS (-1)

struct export_context {
	FILE *out;
	const struct profile *profile;
	struct rollup rollup;
	const struct section *all; /* empty if nothing was called */
	struct tree tree;
	struct sources sources;
	/* The events that measured anything, and then EVENT_CALLS. */
	int events[PROFILE_EVENTS_MAX + 1];
	size_t event_count;
	int chosen; /* the one for a format that shows one: the first, unless it is set */
};

struct exporter {
	const char *name, *summary; /* for --format and --help */
	/* Writes to context->out. The caller checks the stream for errors. */
	void (*write)(struct export_context *context);
	bool is_gzipped;	 /* whatever the output file is named */
	bool needs_every_thread; /* even past PROFILE_PROCESSES_APART reports */
};

void export_begin(struct export_context *context, const struct profile *profile,
		  struct query query);
void export_end(struct export_context *context);

const char *export_event_name(const struct export_context *context, int event);
/* Scaled up to all calls. Without its callees, and with them. */
uint64_t export_self(const struct export_context *context, const struct branch *branch, int event);
uint64_t export_inclusive(const struct branch *branch, int event);
/* What the format cannot mark in that event's figures, as a sentence; or NULL. Allocated. */
char *export_caveat(const struct export_context *context, int event);
