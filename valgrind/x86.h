/* What the counting needs to know of an x86-64 instruction, and Valgrind's IR does not keep. */
#pragma once

#include <pub_tool_basics.h>

#define X86_LANDING_PAD_LENGTH 4
#define X86_JUMP_LENGTH 5

/* Whether it is a jump, a call or a return, taken or not. */
Bool x86_is_branch(const UChar *code);
Bool x86_is_landing_pad(const UChar *code, UInt length);
/* Where a jump with a 32-bit offset goes, or 0 for any other instruction. */
Addr x86_jump_target(const UChar *code);
