/*
 * Names the code addresses that rows hold: the function pointers of callee=, and the frames of full
 * call paths. Context: setup, with the module lock.
 */
#pragma once

#include "modules/module.h"

/* From now on rows may hold code addresses. Until then, the other functions do nothing. */
void pms_callees_enable(void);
bool pms_callees_are_enabled(void);

/*
 * Takes over a module's open files, and records where it is mapped. By the time of a report, the
 * module may have been unloaded, or its files may no longer open.
 */
void pms_callees_keep_files(struct pms_module *module);
/* Names every row that has no name yet. */
void pms_callees_name_all(void);
/* Names the rows that point into a module that has gone, and closes them to further calls. */
void pms_callees_unload(struct pms_module *module);
