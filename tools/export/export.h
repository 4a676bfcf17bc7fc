/* What an exporter is, and what it is given: the summed profile, its call tree, and helpers for
 * scaled costs. exporters.c lists the exporters. */
#pragma once

#include <stdio.h>

#include "export/source.h"
#include "model/tree.h"

/* A pseudo-event index that means the count of calls. */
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
	int chosen; /* for formats that show one event: --event, or else the first */
};

struct exporter {
	const char *name, *summary; /* for --format and --help */
	/* Writes to context->out. The caller checks the stream for errors. */
	void (*write)(struct export_context *context);
	bool is_gzipped;	 /* whatever the output file is named */
	bool shows_intervals;	 /* so it wants those between snapshots too */
	bool needs_every_thread; /* even past PROFILE_PROCESSES_APART reports */
};

void export_begin(struct export_context *context, const struct profile *profile,
		  struct query query);
void export_end(struct export_context *context);

const char *export_event_name(const struct export_context *context, int event);
/* A branch's cost without its callees, and with them. Both are scaled up to all calls. */
uint64_t export_self(const struct export_context *context, const struct branch *branch, int event);
uint64_t export_inclusive(const struct branch *branch, int event);
/* Whether the probes' cost should have been taken out of the event, and could not be. */
bool export_is_uncalibrated(const struct export_context *context, int event);
/* For formats that cannot mark a figure: says how many of the event's are estimated, open or
 * missing, and whether it is uncalibrated. Allocated, or NULL if there is nothing to say. */
char *export_caveat(const struct export_context *context, int event);
