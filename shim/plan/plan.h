/* Decides how each target can be hooked. It only reads, so it works on a file as well. */
#pragma once

#include "plan/target.h"

/*
 * Fills in the reasons and the patch of each target. `entry_point` is the module's own, or 0.
 * Context: setup. False when memory runs out.
 */
bool pms_plan(const struct pms_object *object, uint64_t entry_point, struct pms_targets *targets,
	      struct pms_pool *scratch);

/* Only finds the instructions to move, for a function of `size` bytes that is known to be safe. */
void pms_plan_patch(const struct pms_object *object, struct pms_target *target, uint64_t size);
