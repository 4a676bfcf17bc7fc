/* The fallback: hooks in the GOT of each module that imports a function. Context: setup. */
#pragma once

#include "modules/module.h"

/*
 * Points a relocated module's imports at the hooks that could not be inline. A pointer to a
 * function keeps its value: where the module also takes one, its calls are redirected instead.
 */
void pms_got_bind(struct pms_module *importer, struct pms_pool *scratch);
