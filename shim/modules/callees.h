/* Names for the function pointers that callee= keys rows by. Needs the module lock. */
#pragma once

#include "modules/module.h"

/* Takes over a module's open files: by the time of naming, it may be unmapped or out of reach. */
void pms_callees_keep_files(struct pms_module *module);
/* Names every row that has no name yet. */
void pms_callees_name_all(void);
/* Names the rows that point into a module that has gone, and closes them to further calls. */
void pms_callees_unload(struct pms_module *module);
