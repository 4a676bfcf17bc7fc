/* Turns the items of PMSHIM_SYMBOLS into the targets of a module. Context: setup. */
#pragma once

#include "plan/matcher.h"
#include "plan/target.h"

/*
 * Finds the targets in an opened module, and marks the items that matched. Call it for the program
 * first, whose imports decide the default targets in libraries. The targets live in `scratch`; if
 * there are any, the module's symbols are left sorted. False when memory runs out.
 */
bool pms_matcher_select(struct pms_matcher *matcher, struct pms_object *object,
			const struct pms_module_names *module, struct pms_targets *targets,
			struct pms_pool *scratch);

/* Appends the name of a target's row. */
void pms_target_name(struct pms_text *out, const struct pms_target *target);
