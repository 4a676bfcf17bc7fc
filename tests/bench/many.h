/* MANY(name) defines 10,000 empty functions, name_N, and a table of them, name. */
#pragma once

#define MANY_COUNT 10000

#define MANY(name)                                                                                 \
	extern int (*const name[MANY_COUNT])(int); /* NOLINT(bugprone-macro-parentheses) */        \
	__asm__(".macro one_" #name "\n"                                                           \
		".pushsection .text; .balign 16; .type " #name "_\\@, %function\n" #name           \
		"_\\@: .cfi_startproc; mov $1000, %eax; ret; .cfi_endproc\n"                       \
		".size " #name "_\\@, . - " #name "_\\@; .popsection; .quad " #name "_\\@\n"       \
		".endm\n"                                                                          \
		".pushsection .data; .balign 8; .globl " #name "\n" #name ":\n"                    \
		".rept 10000\n one_" #name "\n.endr; .popsection")
