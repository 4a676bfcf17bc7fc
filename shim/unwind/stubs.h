/*
 * Where the instructions in each stub came from. No unwinder has rules for a stub, but the
 * function's own rules hold at the instruction's original address.
 */
#pragma once

#include "arch/arch.h"

struct pms_stub_origin {
	uint32_t offset;  /* of the stub in its region */
	int32_t distance; /* from the stub to the patch */
	struct pms_stub_places places;
};

static inline struct pms_stub_origin pms_stub_origin_of(const struct pms_stub *stub, size_t offset)
{
	return (struct pms_stub_origin){offset, (int32_t)(stub->from - stub->at), stub->places};
}

/*
 * Context: setup, one thread at a time. Lists a region of stubs. `origins` is sorted by offset, and
 * is borrowed until the region is withdrawn. False when memory runs out.
 */
bool pms_stubs_publish(uintptr_t start, size_t size, const struct pms_stub_origin *origins,
		       size_t count);
/* Does nothing if no listed region starts there. */
void pms_stubs_withdraw(uintptr_t start);

/* Context: any. `pc` must not be in the stubs of a module that is being unloaded. */

/* The address in the function that corresponds to `pc`, or 0 if that is no such place in a stub. */
uintptr_t pms_stubs_original(uintptr_t pc);
/* Where to run the instruction at `original`: in the stub that holds `pc`, or else where it is. */
uintptr_t pms_stubs_copy(uintptr_t pc, uintptr_t original);
