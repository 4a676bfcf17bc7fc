/*
 * One step of a stack walk: from a frame to its caller's. Context: hot path.
 *
 * This reads the unwind tables without libunwind, whose 1.x keeps a pipe among the program's
 * descriptors, reads and writes whatever later has those numbers, and crashes on signed return
 * addresses.
 */
#pragma once

#include "elf/cfi.h"

struct pms_position {
	uint64_t pc, sp, fp;
	uint64_t link; /* the link register, in a frame that was interrupted */
	/* `pc` is where a signal arrived. Otherwise it is a return address. */
	bool interrupted;
	bool sp_is_bound; /* the real stack pointer is at `sp` or above it */
};

/* How to unwind the frames at one address. */
struct pms_rule {
	uintptr_t key;	    /* for the cache in walk.c */
	uintptr_t function; /* where it starts, or without unwind tables an address in it */
	struct pms_cfa cfa;
	enum { PMS_BY_TABLE, PMS_BY_FRAME_POINTER, PMS_BY_SIGNAL_FRAME, PMS_BY_NOTHING } means : 8;
	enum { PMS_IN_PROGRAM, PMS_IN_LIBRARY, PMS_IN_VDSO, PMS_IN_NO_MODULE } owner : 8;
};

enum pms_unwind {
	PMS_UNWIND_DONE,
	PMS_UNWIND_UNSURE, /* it reached a frame further up, which may not be the caller's */
	PMS_UNWIND_LAST,   /* the stack ends here */
	PMS_UNWIND_FAILED,
};

/* `scratch` is passed in because it is too large for the stack. */
struct pms_rule pms_rule_find(const struct pms_position *at, struct pms_cfi *scratch);
/* Moves *at, unless the result is PMS_UNWIND_LAST or PMS_UNWIND_FAILED. */
enum pms_unwind pms_rule_step(const struct pms_rule *rule, struct pms_position *at,
			      struct pms_cfi *scratch);
