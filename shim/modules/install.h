/* Turns a module's targets into hooks, records and inline patches. Context: setup. */
#pragma once

#include "modules/module.h"

/* Runs at the entry of a hooked function that ends the program's image, once it is counted. */
extern PMS_HIDDEN void (*pms_install_ending_action)(struct pms_hook *, const struct pms_regs *);
/* Whether any such function is hooked. */
extern PMS_HIDDEN bool pms_install_hooked_an_ending;

/* Installs what can be inline, and marks the rest for the GOT. False when memory runs out. */
bool pms_install(struct pms_module *module, struct pms_targets *targets, struct pms_pool *scratch);
/* Patches one planned function for a hook of the library's own. */
bool pms_install_internal(const struct pms_image *image, const struct pms_target *target,
			  struct pms_hook *hook);
/* Enters in the record that a hook is in place, inline or through the GOT. */
void pms_install_confirm(struct pms_module_hook *hook, enum pms_method method);
