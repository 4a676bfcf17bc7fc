/*
 * Reads a module's unwind tables (.eh_frame). They show where functions without symbols begin and
 * end, and where the return address and the frame pointer are at each instruction.
 */
#pragma once

#include "elf/image.h"

#define PMS_CFI_SAVED_ROWS 8

/* Where the caller's value of a register is. */
struct pms_saved {
	enum {
		PMS_SAVED_NOWHERE, /* it is still in the register */
		PMS_SAVED_FROM_CFA,
		PMS_SAVED_FROM_FP,
		PMS_SAVED_UNKNOWN,
		PMS_SAVED_UNDEFINED, /* for a return address: the stack ends here */
	} base;
	int32_t offset;
};

/* The canonical frame address: a register plus an offset, unless `computed`. */
struct pms_cfa {
	uint64_t reg;
	int64_t offset;
	bool computed;
	bool loaded; /* with `computed`: it is the word at the frame pointer plus `offset` */
	/*
	 * With `computed`, in a PLT: a word has been pushed from this byte of each entry on.
	 * Otherwise 0.
	 */
	uint8_t plt_pushed_at;
	struct pms_saved link, fp;
	bool return_address_moved; /* it has a rule other than the one for a function's entry */
};

/* The unwind entry (FDE) of one function, and the rules at one address in it. */
struct pms_cfi {
	uint64_t start, size;
	bool signal_frame;
	struct pms_cfa cfa;

	/* The members below are private to cfi.c. */
	struct pms_bytes program;
	uint64_t location, code_alignment, return_register;
	int64_t data_alignment;
	struct pms_cfa saved[PMS_CFI_SAVED_ROWS];
	unsigned depth;
};

/* Finds the entry that covers `address`, and positions it there. */
bool pms_cfi_find(struct pms_cfi *cfi, const struct pms_image *image, uint64_t address);
/* Updates `cfa` to the rules at `address`. It can only move forward. */
void pms_cfi_advance(struct pms_cfi *cfi, uint64_t address);
/*
 * Finds the nearest function starts in the table: *before is at or before `address` (or 0), and
 * *after is after it (or UINT64_MAX).
 */
void pms_cfi_neighbours(const struct pms_image *image, uint64_t address, uint64_t *before,
			uint64_t *after);
