/* Between these two calls, each instruction is followed by a SIGTRAP. */
#pragma once

#include "case.h"

#ifdef __x86_64__
#define CHANGE_FLAGS(how)                                                                          \
	"pushfq; .cfi_adjust_cfa_offset 8;" how "; popfq; .cfi_adjust_cfa_offset -8; ret"

void start_stepping(void), stop_stepping(void);
FUNCTION(start_stepping, CHANGE_FLAGS("orq $0x100, (%rsp)"));
FUNCTION(stop_stepping, CHANGE_FLAGS("andq $~0x100, (%rsp)"));
#else
#include "step_by_tracer.h"
#endif
