/* Sends commands to a running process through its segment. The functions that return text give NULL
 * on success, or else the cause and the next step. */
#pragma once

#include "live/segment.h"
#include "segment/request.h"

/* Parses bundles and events, either of which may be NULL, into a request for control_start().
 * Returns false after printing each mistake. */
bool control_prepare(struct pms_request *request, const char *bundles, const char *events);
/* The same for a list that has been parsed. */
bool control_pack(struct pms_request *request, const struct pms_event_list *list,
		  const char *bundles);
/* With no request, the events stay as they are. */
const char *control_start(struct segment *segment, const struct pms_request *request);
const char *control_stop(struct segment *segment);

/* Locks the segment against other copies of the tool. */
const char *control_lock(const struct segment *segment);
void control_unlock(const struct segment *segment);
/* Makes each thread check for commands and publish its totals, at its next hooked call. */
void control_notify(const struct segment *segment);
