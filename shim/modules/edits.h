/*
 * Brings the patches in line with the hooks, after some have been added or removed. While the
 * program runs, only the tool can change code. Needs the module lock.
 */
#pragma once

#include "modules/module.h"
#include "segment/remote.h"

/*
 * Learns from the code which patches the tool has applied or reverted, and notes that it did so at
 * `when`, in ns since 1970, or now if that is 0.
 */
void pms_edits_read_back(uint64_t when);
/* Applies and reverts the module's patches: all of them, or if patches are deferred, the GOT's. */
void pms_edits_make(struct pms_module *module);
/* The modules' imports are to be searched again, once no edits are left. */
void pms_edits_need_imports(void);
/*
 * Makes the edits that the library can, and lists the rest in the call. `loader` has the patch that
 * watches the loader, which is to be in only if `watches`.
 */
void pms_edits_list(struct pms_remote_call *call, struct pms_patch_set *loader, bool watches);
