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

#ifdef __x86_64__
#define BY_ARCH(x86, arm) x86
#else
#define BY_ARCH(x86, arm) arm
#endif

/* A function in assembly, with an unwind entry. */
#define FUNCTION(name, body)                                                                       \
	__asm__(".pushsection .text; .balign 16; .globl " #name "; .type " #name                   \
		", %function\n" #name ": .cfi_startproc\n" body "\n.cfi_endproc; .size " #name     \
		", . - " #name "; .popsection")

/* name(n, callee) returns callee(n), and makes that call as early as it can. */
#define DISPATCHER(name)                                                                           \
	FUNCTION(                                                                                  \
		name,                                                                              \
		BY_ARCH("push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset %rbx, -16; call *%rsi;"  \
			"pop %rbx; .cfi_adjust_cfa_offset -8; .cfi_restore %rbx; ret",             \
			"stp x29, x30, [sp, #-16]!; .cfi_def_cfa_offset 16; .cfi_offset x29, -16;" \
			".cfi_offset x30, -8; mov x29, sp; blr x1; ldp x29, x30, [sp], #16;"       \
			".cfi_def_cfa_offset 0; .cfi_restore x29; .cfi_restore x30; ret"))
