/* The segments of processes that were killed outright. */
#pragma once

#include "live/segment.h"

#define LEFTOVER_DAYS 7

/* Unopened. First removes those that were found dead LEFTOVER_DAYS ago or more. */
struct segments leftovers_list(void);
/* Whether some process still has it mapped: a child, or one in another namespace. */
bool leftover_is_in_use(const struct segment *segment);
