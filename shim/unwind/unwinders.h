/*
 * Helps the program's unwinder to carry an exception past a thunk or a relay. libgcc needs no help,
 * but two others do:
 *
 * - libunwind 1.x enters a landing pad by writing its address over the return address. For the
 *   caller of a thunk, that would be the entry of pms_sites, which all calls from there share.
 * - LLVM's tells frames apart by their stack pointer, which a thunk shares with its caller. If that
 *   caller catches, it expects the thunk's personality routine to do so, and aborts.
 *
 * For these, the exception lands in the library, as it would in a destructor. It is then resumed
 * with the call site as an ordinary return address, so that the thunk's frame is gone.
 */
#pragma once

#include <unwind.h>

#include "elf/dynamic.h"

/*
 * Context: setup, one thread at a time. A module that exports no unwinder is ignored, and `image`
 * identifies it until it is removed.
 */
void pms_unwinders_add(const struct pms_image *image, const struct pms_dynamic *dynamic);
void pms_unwinders_remove(const struct pms_image *image);

/* What a personality routine was called with, and from where. */
struct pms_throw {
	_Unwind_Action actions;
	struct _Unwind_Exception *exception;
	struct _Unwind_Context *context;
	void *caller;
};

/*
 * Context: the program's. Returns the result for the personality routine of a bank. *personality is
 * the variable that the bank's unwind entry names. It becomes NULL for good if the unwinder is
 * LLVM's and exports nothing, since then it cannot be helped.
 */
_Unwind_Reason_Code pms_unwinders_pass(struct pms_throw throw, _Unwind_Personality_Fn *personality);

/* For the assembly: the relays' personality routine, and what pms_arch_landing_pad jumps to. */
extern PMS_HIDDEN _Unwind_Personality_Fn pms_relay_personality;
void pms_unwinders_resume(struct _Unwind_Exception *exception);
