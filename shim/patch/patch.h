/*
 * Patches: the changes that hooks make to a program's code and GOT. Nothing outside this folder
 * writes to either.
 *
 *   patch.h    one change, and the transaction that applies or reverts several
 *   set.h      all the patches of a module, and the stubs that they lead to
 *   inline.h   hooks that replace a function's first instructions with a jump
 *   got.h      hooks that redirect a module's imports
 *   code.h     memory for stubs, and whether the system allows new code at all
 *
 * Reverting a patch frees nothing, so a thread that is in a stub or a probe finishes normally.
 *
 * Context, for the whole folder: setup, with the module lock. No page is ever writable and
 * executable at once, so a module's code cannot run during a commit that changes it: the caller
 * must know that no other thread can enter the module. GOT entries can be changed at any time.
 */
#pragma once

#include "arch/arch.h"
#include "elf/image.h"
#include "rt/pool.h"

enum pms_patch_kind {
	PMS_PATCH_CODE,
	PMS_PATCH_GOT_ENTRY, /* an aligned pointer, which the loader may also write */
};

enum pms_patch_state { PMS_PATCH_REVERTED, PMS_PATCH_APPLIED };

struct pms_patch {
	uintptr_t at;
	uint8_t original[PMS_EDIT_MAX], replacement[PMS_EDIT_MAX];
	uint8_t size;
	uint8_t kind;  /* enum pms_patch_kind */
	uint8_t state; /* enum pms_patch_state; a commit changes it, or the tool */
};

/* Describes a change, and saves the bytes that are there now. The patch starts as reverted. */
void pms_patch_init(struct pms_patch *patch, enum pms_patch_kind kind, const struct pms_edit *edit);
/* Whether memory holds the bytes that the patch's state says it should. */
bool pms_patch_matches_memory(const struct pms_patch *patch);

/* Its members are private. */
struct pms_transaction {
	enum pms_patch_state goal;
	struct pms_transaction_step *steps;
	struct pms_transaction_range *ranges;
	struct pms_pool *scratch;
	int error;
};

/* Starts a transaction that brings patches to `goal`. It borrows `scratch` until the commit. */
void pms_transaction_begin(struct pms_transaction *transaction, enum pms_patch_state goal,
			   struct pms_pool *scratch);

/*
 * Adds a patch that lies in the loaded `image`, unless it is in the goal state already. Patches may
 * come from several modules, and must not overlap. Writes nothing; the commit reports any failure.
 */
void pms_transaction_add(struct pms_transaction *transaction, const struct pms_image *image,
			 struct pms_patch *patch);

/*
 * Changes every patch and returns 0, or changes none and returns a negative errno:
 *
 *   -ENOMEM   `scratch` could not grow
 *   -EFAULT   a patch lies outside its image
 *   -ESTALE   someone else, such as a debugger, has changed the code under a patch
 *   others    from mprotect()
 *
 * The exception is -ENOTRECOVERABLE, which comes with a warning: the roll-back failed too. Some
 * pages then lack their protection or some patches have changed, as each one's `state` tells.
 *
 * A GOT entry is never stale. Applying saves whatever it holds by then, since the loader binds
 * lazily, and reverting leaves it alone if it no longer holds the replacement.
 */
__attribute__((warn_unused_result)) int pms_transaction_commit(struct pms_transaction *transaction);
