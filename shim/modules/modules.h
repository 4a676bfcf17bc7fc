/*
 * Keeps the hooks in step with the modules that are loaded.
 *
 *   loader.h     learns from the dynamic loader that its list of modules has changed
 *   modules.h    compares that list with ours, and takes each new module through the steps below
 *   install.h    hooks the module's own functions, inline where that is safe
 *   imports.h    redirects its imports of the functions that could not be hooked inline
 *   patterns.h   tells the user which items of PMSHIM_SYMBOLS hooked nothing
 *   callees.h    names the code addresses that rows hold
 *
 * module.h and hook.h have the data that these share. Context: setup, with the module lock.
 */
#pragma once

#include "modules/module.h"

enum pms_load_event {
	PMS_LOAD_START,	    /* the program's own modules, all relocated */
	PMS_LOAD_MAPPED,    /* the list is consistent, but new modules may not be relocated */
	PMS_LOAD_RELOCATED, /* this thread's new modules are about to run their constructors */
};

/* `program` is the path that was run. Borrows both strings for good. False without memory. */
bool pms_modules_init(const char *program, const char *argument_zero);
/*
 * Hooks the modules that are new, and releases those that have gone. `watched` says that this is
 * called at every PMS_LOAD_MAPPED. Returns whether any module still waits to be relocated.
 */
bool pms_modules_sync(enum pms_load_event event, bool watched);
/* Names the addresses in rows, and explains unmatched items: with `warn`, on stderr too. */
void pms_modules_prepare_report(bool warn);
