/* What runs around a hooked call. The trampolines call in here. */
#pragma once

#include "arch/arch.h"
#include "config/options.h"
#include "segment/records.h"

#define PMS_NO_SLOT UINT32_MAX
#define PMS_BY_KEY (PMS_NO_SLOT - 1) /* no slot either, but all that an entry needs is a search */
#define PMS_FIRST_SLOT 4	     /* those before it are for calibration */

/* Narrows a register to a type. It needs no branch, so every hook costs the same. */
struct pms_narrowing {
	uint64_t mask; /* 0 when there is no such value */
	uint8_t argument, spare_bits;
};

/* Lives as long as the process. Only `measured` changes while it can be called. */
struct pms_hook {
	uintptr_t resume;	/* where the function goes on; the trampoline expects this first */
	uint32_t counting_slot; /* `home`, or PMS_NO_SLOT if a count needs more than that */
	bool measured;		/* or else only its entries are counted */
	bool keeps_frame_pointer;
	bool counts_result; /* items=ret */
	bool has_items;
	/* Runs at each entry, after the count. It may touch no vector register. */
	void (*action)(struct pms_hook *hook, const struct pms_regs *regs);
	struct pms_narrowing items, key;

	uint32_t home; /* its place in a thread's slots, or PMS_NO_SLOT if it has many rows */
	uint32_t slot; /* the same, or PMS_NO_SLOT if a measured entry needs more than the usual */
	uint32_t long_exit; /* 1 if a return needs more than the usual */
	bool follows_paths;
	bool is_quick; /* an entry needs no pause */
	uint8_t loads;
	pms_ref record_ref;
	/* NULL in a hook that is there only for its action. */
	struct pms_hook_record *record;
	struct pms_options options;
};

PMS_INLINE int64_t pms_narrow(const struct pms_narrowing *type, uint64_t raw)
{
	return ((int64_t)(raw << type->spare_bits) >> type->spare_bits) & (int64_t)type->mask;
}

/* Context: setup. Fills in all that follows from `options`, `action` and the settings. */
void pms_hook_prepare(struct pms_hook *hook, uint32_t number);

struct pms_thread;

/*
 * `thread` is pms_self. These two return the thunk to call the function from, or 0 to jump to it.
 * The first is for when the hook is measured and the thread is timed, and the second for any entry.
 */
uintptr_t pms_probe_enter(struct pms_thread *thread, struct pms_hook *hook, struct pms_regs *regs);
uintptr_t pms_probe_count(struct pms_thread *thread, struct pms_hook *hook, struct pms_regs *regs);
void pms_probe_leave(struct pms_thread *thread, struct pms_regs *regs);
