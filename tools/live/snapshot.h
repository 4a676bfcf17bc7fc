/* Writes a report from an open segment. Each function returns NULL on success, or else the cause
 * and the next step. */
#pragma once

#include "live/segment.h"

/* With `resets`, later reports leave out what this one holds. */
const char *snapshot_take(struct segment *segment, int fd, bool resets);
const char *snapshot_reset(struct segment *segment);
/* The same, from the segment that a dead process left. */
const char *snapshot_recover(struct segment *segment, int fd);
/* The same, for one that has only just died. */
const char *snapshot_recover_now(struct segment *segment, int fd);
