/*
 * Learns of modules as they come and go, without wrapping dlopen, which would change its RUNPATH.
 * A patch on the loader's debugger hook tells when they are mapped or unmapped. The call that each
 * module's start files make to __gmon_start__ tells when they are relocated, and stands in for the
 * patch where that cannot be made.
 */
#pragma once

#include "modules/hook.h"

/* Context: setup. False without memory. */
bool pms_loader_init(void);

/*
 * Runs work(data) with the module lock, on a stack that is large enough for demangling. The caller
 * must be in a muted slow section. Does nothing if the lock is not free within a second.
 */
void pms_loader_try_run(void (*work)(void *), void *data);

/* For __gmon_start__. */
void pms_loader_note_relocated(void);

/* Context: setup, with the module lock. Hooks the modules that are loaded, and watches for more. */
void pms_loader_start(const struct pms_ending_actions *actions);

/*
 * For the tool's calls, with the module lock. Whether the loader is changing its list of modules.
 */
bool pms_loader_is_busy(void);
/* Notices what has happened to the modules, and to their patches, since the tool's last call. */
void pms_loader_catch_up(uint64_t edited_ns);
/* Holds the patch on the loader's debugger hook, if there is one. */
struct pms_patch_set *pms_loader_patches(void);

/* An address at which to call a function without going through its hook, if it has one. */
uintptr_t pms_loader_unhooked(uintptr_t function);
