/* Commands to a running process. Each returns NULL, or the cause and the next step. */
#pragma once

#include "live/segment.h"
#include "segment/request.h"

/* False after a line for each mistake. Either text may be NULL. */
bool control_prepare(struct pms_request *request, const char *bundles, const char *events);
/* With no request, the events stay as they are. */
const char *control_start(struct segment *segment, const struct pms_request *request);
const char *control_stop(struct segment *segment);

/* Keeps other copies of the tool out. */
const char *control_lock(const struct segment *segment);
void control_unlock(const struct segment *segment);
/* Makes each thread look for news, and tell its totals, at its next hooked call. */
void control_notify(const struct segment *segment);
