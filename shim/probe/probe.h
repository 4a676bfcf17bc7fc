/*
 * probe/ is the code that runs around a hooked call. docs/design.md draws the flow.
 *
 * A function's stub jumps to the trampoline for its probe's kind. The trampoline counts the call
 * if that is all there is to do, and otherwise takes the usual path (usual.c). Whatever else has a
 * fixed number of instructions is in fast.c. The rest is in entry.c and return.c, which pause the
 * thread's readings while they work. calibrate.c finds what each of these paths costs.
 */
#pragma once

#include "arch/arch.h"
#include "stats/scope.h"

enum pms_probe_kind {
	PMS_PROBE_COUNT,   /* a plain probe that is expected to do nothing but count */
	PMS_PROBE_PLAIN,   /* its row is in a slot */
	PMS_PROBE_KEYED,   /* its row is in the cache: an integer key, loads, paths or sampling */
	PMS_PROBE_GENERAL, /* every entry is slow: names, several keys, full paths, an action */
};

struct pms_probe;

/* Runs at each entry, after the call has been counted. It may touch no vector register. */
typedef void pms_probe_action(struct pms_probe *probe, const struct pms_regs *regs);

/* Never freed. The trampolines know where some of these lie, from arch/layout.h. */
struct pms_probe {
	uintptr_t resume; /* where the hooked function goes on */
	uint32_t slot;	  /* of the row in which a call is counted, or PMS_NO_SLOT */
	/* A thread measures the calls if this is below its `timed_slots`. */
	uint32_t measured_slot;
	uint64_t call_traits; /* a union pms_call_traits, which each of its calls starts with */
	const struct pms_scope *scope; /* NULL if the probe is there only for its action */
	pms_probe_action *action;
	uint8_t kind; /* enum pms_probe_kind */
	bool keeps_frame_pointer;
	bool is_dropped; /* PMSHIM_SAMPLE=auto has stopped measuring all but a few of its calls */
	struct pms_module_hook *hook; /* its owner, or NULL; this folder never looks behind it */
};

/* A probe that counts nothing. */
#define PMS_PROBE_FOR_ACTION(function)                                                             \
	{                                                                                          \
		.slot = PMS_NO_SLOT, .measured_slot = PMS_NO_SLOT, .action = (function),           \
		.kind = PMS_PROBE_GENERAL                                                          \
	}

/*
 * Context: setup. Chooses the kind, and fills in all that follows from `scope` and `action`, which
 * the caller has set. A probe with an action cannot be measured.
 */
void pms_probe_plan(struct pms_probe *probe, bool measured);
/* Where a stub for this probe is to jump, with the probe's address. */
uintptr_t pms_probe_trampoline(const struct pms_probe *probe);
/* Makes entry `index` of the bank of GOT stubs lead to the probe, and returns its address. */
uintptr_t pms_probe_got_stub(struct pms_probe *probe, unsigned index);

PMS_INLINE bool pms_probe_is_measured(const struct pms_probe *probe)
{
	return pms_load(&probe->measured_slot) != PMS_NO_SLOT;
}
