/*
 * GOT hooks, the fallback for a function that cannot be patched inline: each module that imports
 * the function is made to call a stub instead. The stubs are already in the library's text, so
 * these hooks also work where a policy forbids new code.
 */
#pragma once

#include "patch/set.h"
#include "plan/imports.h"
#include "probe/probe.h"

/*
 * The address of a stub that enters `probe`, or 0 when all PMS_GOT_STUBS are taken. *number is the
 * hook's stub, counted from 1. It starts as 0, and is assigned here for good.
 */
uintptr_t pms_got_stub(uint16_t *number, struct pms_probe *probe);

/* Points the import's GOT entry at its stub. False, with the entry unchanged, if that fails. */
bool pms_got_patch_entry(struct pms_patch_set *set, const struct pms_import *import,
			 struct pms_pool *scratch);

/*
 * For imports whose address is also taken: their GOT entries must keep the function's own address,
 * or pointers to it would stop comparing equal. Builds a second table, which holds the stubs, and
 * patches each call of such an import that has a stub to read that table instead.
 *
 * This changes code, so ask pms_code_forbidden() first. False if the calls are unchanged.
 */
bool pms_got_patch_calls(struct pms_patch_set *set, const struct pms_imports *imports,
			 struct pms_pool *scratch);
