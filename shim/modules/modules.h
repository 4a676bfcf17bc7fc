/*
 * Keeps the hooks in step with the modules that are loaded.
 *
 *   loader.h     learns from the dynamic loader that its list of modules has changed
 *   modules.h    compares that list with ours, and takes each new module through the steps below
 *   install.h    hooks the module's own functions, inline where that is safe
 *   imports.h    redirects its imports of the functions that could not be hooked inline
 *   orders.h     adds and removes hooks for the tool, while the program runs
 *   edits.h      lists the changes to code that the tool must then make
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
	PMS_LOAD_RUNNING,   /* the tool has called, and any module may be running */
};

/* `program` is the path that was run. Borrows both strings for good. False without memory. */
bool pms_modules_init(const char *program, const char *argument_zero);
/*
 * Hooks the modules that are new, and releases those that have gone. `watched` says that this is
 * called at every PMS_LOAD_MAPPED. `edited_ns` is for PMS_LOAD_RUNNING: see pms_edits_read_back().
 * Returns whether any module still waits to be relocated.
 */
bool pms_modules_sync(enum pms_load_event event, bool watched, uint64_t edited_ns);
/* From now on rows may hold code addresses, which the report has to name. */
void pms_modules_name_addresses(void);
/* Names the addresses in rows, and explains unmatched items: with `warn`, on stderr too. */
void pms_modules_prepare_report(bool warn);
