/* Finds the ways into a function's first bytes from elsewhere in its module. */
#pragma once

#include "plan/target.h"

/* Forbids the inline patch of each target that has one. The symbols must be sorted. */
void pms_inbound_branches_find(const struct pms_object *object, struct pms_targets *targets);
