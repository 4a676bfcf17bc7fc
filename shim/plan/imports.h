/* How a module's code uses its GOT entries: to call a function, or to take its address. */
#pragma once

#include "elf/image.h"
#include "rt/pool.h"

/* A GOT entry that leads to a hooked function. */
struct pms_import {
	uint64_t address; /* of the entry, as in the file */
	bool in_plt;	  /* it belongs to the PLT, so nothing but calls goes through it */
	/* What pms_imports_find_uses() found, for an entry that is not the PLT's. */
	bool called, address_taken;

	/* The planner leaves these to its caller. */
	void *hook;
	uintptr_t function;    /* what the entry is, or would be, bound to */
	uintptr_t probe, stub; /* 0 until the hook has been given a stub */
};

/* An instruction that reads a GOT entry only in order to call the function. */
struct pms_import_call {
	struct pms_import_call *next;
	uint64_t field; /* the address of the operand that names the entry, as in the file */
	const struct pms_import *import;
};

struct pms_imports {
	struct pms_import *items; /* sorted by address */
	size_t count;
	struct pms_import_call *calls;
};

/*
 * Searches the module's code, to set `called` and `address_taken` and to list the calls, which live
 * in `scratch`. A use that is in doubt, or that cannot be listed, counts as taking the address.
 */
void pms_imports_find_uses(struct pms_imports *imports, const struct pms_image *image,
			   struct pms_pool *scratch);
