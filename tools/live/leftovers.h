/* Finds leftovers: the segments of processes that were killed before they could remove them. */
#pragma once

#include "live/segment.h"

#define LEFTOVER_DAYS 7

/* Lists them, unopened, after removing those with no report owed, and those first found
 * LEFTOVER_DAYS or more ago. */
struct segments leftovers_list(void);
/* Whether some process still has it mapped: a child, or one in another namespace. */
bool leftover_is_in_use(const struct segment *segment);
