/*
 * A target: a function that was asked for, and how it can be hooked. Addresses are as in the file.
 */
#pragma once

#include "config/selectors.h"
#include "elf/symbols.h"

/* What the library has to do when a function is entered, besides counting it. */
enum pms_role {
	PMS_ROLE_NONE,
	PMS_ROLE_SWITCHES_STACKS, /* the open calls belong to the stack that it leaves */
	PMS_ROLE_EXITS,		  /* write the report, since no exit handler will run */
	PMS_ROLE_EXITS_LAST,	  /* the same in libc, where no other call can follow */
	PMS_ROLE_EXECS,		  /* write the report, since the program is about to be replaced */
};

struct pms_target {
	uint64_t address;
	const struct pms_symbol *symbol; /* the alias that was asked for; NULL for a bare address */
	struct pms_selector *selector;	 /* the item that asked; NULL by default */
	struct pms_options options;

	/* Why it gets less than a measured inline hook. Each is NULL if it does not apply. */
	const char *refusal;	/* it cannot be hooked in any way */
	const char *not_inline; /* it can be hooked only through the GOT */
	const char *entry_only; /* it cannot be called from a thunk, so is only counted */

	enum pms_role role;
	bool is_ifunc, keeps_frame_pointer;
	uint64_t patch_at, patch_end; /* the bytes to replace, after any landing pad */
	unsigned moved;		      /* how many bytes from patch_at on move to the stub */
};

/* Sorted by address, each address once. */
struct pms_targets {
	struct pms_target *items;
	size_t count;
};

static inline bool pms_target_is_inline(const struct pms_target *target)
{
	return !target->refusal && !target->not_inline;
}
