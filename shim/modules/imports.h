/* Finds a module's imports of functions that have GOT hooks. Needs the module lock. */
#pragma once

#include "modules/module.h"

/*
 * Sends a relocated module's calls of those functions to their hooks. A pointer to a function keeps
 * its value. Calls that cannot be redirected get a note in the report.
 */
void pms_imports_bind(struct pms_module *importer, struct pms_pool *scratch);
