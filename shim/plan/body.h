/* Decodes a whole function, and those that it tail-calls, for what would make a hook unsafe. */
#pragma once

#include "elf/cfi.h"
#include "plan/target.h"

#define PMS_BODY_SPECIAL_IMPORTS 128
#define PMS_BODY_CACHE 4096

/* What the inspections of one module's functions share. */
struct pms_inspector {
	const struct pms_object *object;
	/* The GOT entries of imports, such as dlopen, that need their real return address. */
	uint64_t special_imports[PMS_BODY_SPECIAL_IMPORTS];
	size_t special_import_count;
	/* What was found in functions that others tail-call, by a hash of their address. */
	struct pms_inspected {
		uint64_t address;
		unsigned traits;
	} cache[PMS_BODY_CACHE];
};

/* The inspector must be all zeros, and the module's symbols sorted. Borrows `object`. */
void pms_inspector_init(struct pms_inspector *inspector, const struct pms_object *object);

/*
 * Inspects the `size` bytes of a target whose patch has been placed. May set its `not_inline`,
 * `entry_only`, `role` and `keeps_frame_pointer`.
 */
void pms_body_inspect(struct pms_inspector *inspector, struct pms_target *target, uint64_t size);

/* Whether the unwind tables describe a function's entry: the state just after a call. */
bool pms_cfi_is_entry(const struct pms_cfi *cfi);
/* The size of the function at `address`, from its symbol, its unwind entry or its neighbour. */
uint64_t pms_body_size(const struct pms_object *object, uint64_t address);
