/*
 * Keeps the hooks in step with the modules that are loaded.
 *
 *   loader.h     learns from the dynamic loader that its list of modules has changed
 *   scan.h       compares that list with ours
 *   modules.h    takes each new module through the steps below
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

#include "modules/scan.h"

/* The strings are for pms_scan_init(). False without memory. */
bool pms_modules_init(const char *program, const char *argument_zero);
/*
 * Calls pms_scan_update(), and hooks the modules that are new. `edited_ns` is for PMS_LOAD_RUNNING:
 * see pms_edits_read_back(). Returns whether any module still waits to be relocated.
 */
bool pms_modules_sync(enum pms_load_event event, bool watched, uint64_t edited_ns);
/* Names the addresses in rows, and explains unmatched items: with `warn`, on stderr too. */
void pms_modules_prepare_report(bool warn);
