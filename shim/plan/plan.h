/*
 * Planning decides which functions to hook, and how each can be hooked safely. It only reads, so
 * the tool runs it on a file, and the library on a loaded module.
 *
 *   matcher.h   which items of PMSHIM_SYMBOLS match a symbol
 *   select.h    turns the items of PMSHIM_SYMBOLS into a module's targets (target.h)
 *   plan.h      places each target's patch, and runs the checks below
 *   twins.h     other functions at a target's address
 *   special.h   functions that are known by name to need care
 *   runtimes.h  language runtimes that cannot be hooked
 *   body.h      what the function's own code does
 *   inbound.h   other code that branches into the patch
 *   imports.h   how a module uses its GOT entries, for functions that cannot be patched
 *
 * Context, for the whole folder: setup. A reason is a static string, worded for the report.
 */
#pragma once

#include "plan/target.h"

/*
 * Fills in the reasons and the patch of each target. The module's symbols must be sorted.
 * `entry_point` is where the program starts, or 0 in a library. False when memory runs out.
 */
bool pms_plan(const struct pms_object *object, uint64_t entry_point, struct pms_targets *targets,
	      struct pms_pool *scratch);

/*
 * Places the patch of a function of `size` bytes that is known to be safe, and checks only that it
 * fits. Sets `not_inline` if it does not.
 */
void pms_plan_patch(const struct pms_object *object, struct pms_target *target, uint64_t size);
