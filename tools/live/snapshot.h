/* Reports from an open segment. Each returns NULL, or the cause and the next step. */
#pragma once

#include "live/segment.h"

/* With `resets`, later reports leave out what this one holds. */
const char *snapshot_take(struct segment *segment, int fd, bool resets);
/* From what a dead process left. */
const char *snapshot_recover(struct segment *segment, int fd);
