/* Reads a function from end to end, with what it jumps to, for what would make a hook unsafe. */
#pragma once

#include "elf/cfi.h"
#include "plan/target.h"

#define PMS_BODY_SLOTS 128
#define PMS_BODY_MEMO 4096

/* What is known of one module. */
struct pms_reader {
	const struct pms_object *object;
	/* GOT entries of imports that look at their return address. */
	uint64_t slots[PMS_BODY_SLOTS];
	size_t slot_count;
	struct {
		uint64_t address;
		unsigned traits;
	} memo[PMS_BODY_MEMO];
};

/* The reader must be all zeros, and the module's symbols sorted. */
void pms_reader_init(struct pms_reader *reader, const struct pms_object *object);

/* Adds reasons to a target whose `patch_at` is set. */
void pms_body_inspect(struct pms_reader *reader, struct pms_target *target, uint64_t size);

/* Whether the unwind tables describe the state just after a call. */
bool pms_cfi_is_entry(const struct pms_cfi *cfi);
/* The size of the function at `address`, from its symbol, its unwind entry or its neighbour. */
uint64_t pms_body_size(const struct pms_object *object, uint64_t address);
