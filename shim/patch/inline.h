/*
 * Inline hooks. The patch is a jump from the function's entry to a stub. The stub jumps to the
 * probe's trampoline, and also holds the instructions that the patch displaced.
 *
 * Each function returns NULL, or a reason for the report.
 */
#pragma once

#include "patch/set.h"
#include "plan/target.h"
#include "unwind/stubs.h"

/* Hooks that are installed together, in one module. Its members are private. */
struct pms_inline_group {
	struct pms_patch_set *set;
	struct pms_region *stubs;
	struct pms_stub_origin *origins;
	size_t used, count;
};

/* Makes room for `count` stubs. Ask pms_code_forbidden() first. */
const char *pms_inline_begin(struct pms_inline_group *group, struct pms_patch_set *set,
			     size_t count);

/*
 * Builds the stub of a planned target, describes it in *stub, and stages the patch. The caller
 * must give stub->resume to the probe before the commit.
 *
 * *relay is the hook's relay, counted from 1. It starts as 0, and is assigned if the stub needs
 * one. Keep it for when the module is loaded again, since relays are never given back.
 */
const char *pms_inline_add(struct pms_inline_group *group, const struct pms_target *target,
			   struct pms_destination destination, uint16_t *relay,
			   struct pms_stub *stub);

/* Makes the stubs executable, and applies the patches in one transaction. */
const char *pms_inline_commit(struct pms_inline_group *group, struct pms_pool *scratch);
