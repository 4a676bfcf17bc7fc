/* Finds branches and pointers, anywhere in a module, that lead into the middle of a patch. */
#pragma once

#include "plan/target.h"

/* Sets `not_inline` in each target that has one. The module's symbols must be sorted. */
void pms_inbound_branches_find(const struct pms_object *object, struct pms_targets *targets);
