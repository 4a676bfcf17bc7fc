/*
 * The stack walk behind PMSHIM_CALLGRAPH=full: it finds the unhooked frames between a hooked
 * function's entry and the nearest measured call above it.
 *
 * Context: hot path. A walker belongs to one thread, and must not be re-entered.
 */
#pragma once

#include "arch/arch.h"
#include "rt/pool.h"
#include "segment/row.h"

/* A cache of unwind rules by return address, and room for the frames of one walk. */
struct pms_walker;

struct pms_frames {
	const struct pms_part *parts; /* innermost first; they last until the next walk */
	unsigned count;
};

/* The open call that a walk ends at. Both are 0 if there is none. */
struct pms_walk_end {
	uintptr_t frame, return_address;
};

/*
 * Walks up from the entry whose registers are `regs`, by unwind tables, signal frames, and frame
 * pointers where there are no tables. A part marks each place where frames may be missing. After
 * PMS_FRAMES_MAX parts, one more stands for the rest. *walker starts as NULL, and is taken from
 * `pool` by the first walk; without memory for it there are no frames.
 */
struct pms_frames pms_walk(struct pms_walker **walker, struct pms_pool *pool,
			   const struct pms_regs *regs, struct pms_walk_end end);
/* Whether the unwind tables lead from this entry up to the call that has this frame. */
bool pms_walk_reaches(struct pms_walker **walker, struct pms_pool *pool,
		      const struct pms_regs *regs, uintptr_t frame);
/* Empties the cache, for when a module may have been unloaded. `walker` may be NULL. */
void pms_walk_forget(struct pms_walker *walker);
