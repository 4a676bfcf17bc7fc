/* Keeps the hooks in step with the loader's list of modules. Needs the module lock. */
#pragma once

#include "modules/module.h"

enum pms_load_event {
	PMS_LOAD_START,	    /* the program's own modules, all relocated */
	PMS_LOAD_MAPPED,    /* the list is whole, but new modules may not be relocated */
	PMS_LOAD_RELOCATED, /* this thread's new modules are about to run their constructors */
};

/* `program` is the path that the program was started by. */
bool pms_modules_init(const char *program, const char *argument_zero);
/* `watched` says that every PMS_LOAD_MAPPED is seen. Returns whether any module is still unbound.
 */
bool pms_modules_sync(enum pms_load_event event, bool watched);
/* Gives the names that a report needs to rows and to unmatched patterns. */
void pms_modules_conclude(bool aloud);
