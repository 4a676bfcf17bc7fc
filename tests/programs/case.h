/* What the test programs share. */
#pragma once

/* A function that is really called, and of which its callers assume nothing. */
#ifdef __clang__
#define OPAQUE __attribute__((noinline, weak))
#define NOT_CLONED __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#define NOT_CLONED __attribute__((noinline, noclone))
#endif

/* A function in assembly, with an unwind entry. */
#define FUNCTION(name, body)                                                                       \
	__asm__(".pushsection .text; .balign 16; .globl " #name "; .type " #name                   \
		", @function\n" #name ": .cfi_startproc\n" body "\n.cfi_endproc; .size " #name     \
		", . - " #name "; .popsection")
