/* Keeps our list of modules in line with the loader's. Needs the module lock. */
#pragma once

#include "modules/module.h"

enum pms_load_event {
	PMS_LOAD_START,	    /* the program's own modules, all relocated */
	PMS_LOAD_MAPPED,    /* the list is consistent, but new modules may not be relocated */
	PMS_LOAD_RELOCATED, /* this thread's new modules are about to run their constructors */
	PMS_LOAD_RUNNING,   /* the tool has called, and any module may be running */
};

/* `program` is the path that was run. Borrows both strings for good. */
void pms_scan_init(const char *program, const char *argument_zero);
/*
 * Lists the modules that are new, releases those that have gone, and notes which are now relocated.
 * `watched` says that this is called at every PMS_LOAD_MAPPED.
 */
void pms_scan_update(enum pms_load_event event, bool watched);
