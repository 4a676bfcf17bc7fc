/* What runs around a hooked call. The trampolines call in here. */
#pragma once

#include "arch/arch.h"
#include "common/options.h"
#include "common/records.h"

#define PMS_NO_SLOT UINT32_MAX

/* Lives as long as the process, and does not change while its function can be called. */
struct pms_hook {
	uintptr_t resume; /* where the function goes on; the trampoline expects this first */
	uint32_t slot;	  /* its place in a thread's direct slots, or PMS_NO_SLOT */
	bool measured;	  /* or else only its entries are counted */
	bool keeps_frame_pointer;
	struct pms_options options;
	/* Runs at each entry, after the count. It may touch no vector register. */
	void (*action)(struct pms_hook *hook, const struct pms_regs *regs);
	/* NULL in a hook that is there only for its action. */
	struct pms_hook_record *record;
	pms_ref record_ref;
};

/* Returns the thunk to call the function from, or 0 to jump to it. */
uintptr_t pms_probe_enter(struct pms_regs *regs, struct pms_hook *hook);
void pms_probe_leave(struct pms_regs *regs);
