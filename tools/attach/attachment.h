/* One use of `pmshim attach`: puts hooks into a process and its children, and takes them out. */
#pragma once

#include <signal.h>

#include "attach/harvest.h"
#include "attach/orders.h"
#include "live/proc.h"

struct attachment {
	/* Set by the caller: an ATTACH with its id, and the first members of `harvest`. */
	struct order order;
	struct harvest harvest;

	struct pids hooked; /* the processes that have the hooks, or may have inherited them */
	struct pids known;  /* those, and the children that were there before and are left alone */
};

/* False after printing an error, with no hook left in. */
bool attachment_begin(struct attachment *attachment);
/* Waits until the process ends, one of `stops` arrives, or the time is up; 0 is no limit. */
void attachment_wait(struct attachment *attachment, uint64_t duration_ns, const sigset_t *stops);
/* Gathers the figures, removes the hooks and writes the report. False after printing an error. */
bool attachment_end(struct attachment *attachment);
void attachment_free(struct attachment *attachment);
