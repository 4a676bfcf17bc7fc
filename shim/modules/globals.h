/* Gives each &NAME in a hook's options its address. Needs the module lock. */
#pragma once

#include "modules/module.h"

/* The variables of one module's hooks. Starts as all zeros, and saves searching for each again. */
struct pms_globals {
	struct pms_global *found;
};

/* `module` holds the function, and is open. Returns NULL, or a reason that lives in `scratch`. */
const char *pms_globals_bind(struct pms_globals *globals, struct pms_options *options,
			     const struct pms_module *module, struct pms_pool *scratch);
