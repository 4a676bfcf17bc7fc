/*
 * Measures calls that are left without a return, by an exception or by longjmp. Context: the
 * program's, without the guard.
 */
#pragma once

#include <unwind.h>

#include "arch/arch.h"

/* The personality routine of the thunks' frames, or NULL: see pms_unwinders_pass(). */
extern PMS_HIDDEN _Unwind_Personality_Fn pms_leaving_personality;

/* Context: setup. Learns how libc hides the stack pointer in a jmp_buf. */
void pms_leaving_init(void);
/* `regs` are those of a call to longjmp, or to one of its family. */
void pms_leaving_before_jump(const struct pms_regs *regs);
