/* Writes a profile in the formats of other tools. */
#pragma once

#include <stdio.h>

#include "export/source.h"
#include "model/tree.h"

/* Stands for the count of calls, where an event's index would. */
#define EVENT_CALLS (-1)

struct job {
	FILE *out;
	const struct profile *profile;
	struct sheet sheet;
	const struct section *all; /* empty if nothing was called */
	struct tree tree;
	struct sources sources;
	/* The events that measured anything, and then EVENT_CALLS. */
	int events[PROFILE_EVENTS_MAX + 1];
	size_t event_count;
	int chosen; /* the one for a format that shows one: the first, unless it is set */
};

void export_begin(struct job *job, const struct profile *profile, struct query query);
void export_end(struct job *job);

const char *export_event_name(const struct job *job, int event);
/* Scaled up to all calls. Without its callees, and with them. */
uint64_t export_self(const struct job *job, const struct branch *branch, int event);
uint64_t export_inclusive(const struct branch *branch, int event);
/* What the format cannot mark in that event's figures, as a sentence; or NULL. Allocated. */
char *export_caveat(const struct job *job, int event);

void export_pprof(struct job *job);
void export_callgrind(struct job *job);
void export_folded(struct job *job);
void export_prometheus(struct job *job);
void export_html(struct job *job);
