/* All the patches of one loaded module, and the memory that they lead to. */
#pragma once

#include "patch/code.h"
#include "patch/patch.h"

/* Where a hook sends calls. This folder never looks behind either address. */
struct pms_destination {
	uintptr_t probe;      /* handed to the trampoline. It also identifies the hook's patches */
	uintptr_t trampoline; /* what an inline stub jumps to */
};

/*
 * While this is set, threads may be running any code. A patch to code then joins its set without
 * being applied, and the tool applies it from outside.
 */
extern PMS_HIDDEN bool pms_patches_are_deferred;

struct pms_patch_set_member {
	struct pms_patch_set_member *next;
	uintptr_t probe;
	struct pms_patch patch;
};

/* Starts as all zeros but for `image`. Of the rest, only `members` may be read. */
struct pms_patch_set {
	const struct pms_image *image;
	struct pms_patch_set_member *members; /* applied, reverted or deferred; newest first */
	struct pms_patch_set_member *staged;  /* wait for pms_patch_set_apply_staged() */
	struct pms_patch_set_region *regions;
	struct pms_pool pool;
};

/* Writable memory within a direct jump of the module, or NULL. The set owns it. */
struct pms_region *pms_patch_set_reserve(struct pms_patch_set *set, size_t size);

/* Prepares a patch for the hook with this probe. Writes nothing. False when memory runs out. */
bool pms_patch_set_stage(struct pms_patch_set *set, enum pms_patch_kind kind,
			 const struct pms_edit *edit, uintptr_t probe);
/*
 * Applies the staged patches in one transaction, and returns the result of its commit. The set
 * keeps those that were applied, and forgets the others.
 */
int pms_patch_set_apply_staged(struct pms_patch_set *set, struct pms_pool *scratch);
void pms_patch_set_drop_staged(struct pms_patch_set *set);

#define PMS_EVERY_PROBE 0

/* The newest applied patch of that hook, or with PMS_EVERY_PROBE of any. NULL if there is none. */
const struct pms_patch *pms_patch_set_find_applied(const struct pms_patch_set *set,
						   uintptr_t probe);

bool pms_patch_set_changes_code(const struct pms_patch_set *set);
/* Copies code as it would be without the patch that begins at `at`, if there is one. */
void pms_patch_set_read_original(const struct pms_patch_set *set, uintptr_t at, uint8_t *bytes,
				 size_t size);
/* Sets the state of each patch from what memory holds, which the tool may have changed. */
void pms_patch_set_read_back(struct pms_patch_set *set);

/* Frees the stubs and empties the set. Reverts nothing, so the module must have been unloaded. */
void pms_patch_set_release(struct pms_patch_set *set);
