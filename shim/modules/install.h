/* Gives a module's planned functions their hooks and inline patches. Needs the module lock. */
#pragma once

#include "modules/module.h"

/*
 * Patches the targets that can be hooked inline, and marks the rest for the GOT or records why they
 * are refused. False when memory runs out.
 */
bool pms_install(struct pms_module *module, struct pms_targets *targets, struct pms_pool *scratch);

/*
 * Patches one planned function for a hook of the library's own, in a set that the caller keeps
 * apart from the user's hooks. False, with the code unchanged, if that cannot be done.
 */
bool pms_install_internal(struct pms_patch_set *set, const struct pms_target *target,
			  struct pms_module_hook *hook);
