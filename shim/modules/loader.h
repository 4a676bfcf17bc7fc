/*
 * Learns of modules as they come and go, without wrapping dlopen, which would change its RUNPATH.
 * A patch on the loader's debugger hook tells when they are mapped or unmapped. The call that each
 * module's start files make to __gmon_start__ tells when they are relocated, and stands in for the
 * patch where that cannot be made.
 */
#pragma once

#include "modules/hook.h"

/*
 * In a muted slow section: runs work(data) with the module lock, on a stack large enough for it.
 * Gives up if the lock is not free within a second.
 */
void pms_loader_try_run(void (*work)(void *), void *data);

/* Context: setup, with the module lock. Hooks the modules that are loaded, and watches for more. */
void pms_loader_start(const struct pms_ending_actions *actions);

/* Where to call a function so that its own hook does not count the call. */
uintptr_t pms_loader_unhooked(uintptr_t function);
