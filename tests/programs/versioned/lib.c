#include "case.h"

#define TINY(name, body)                                                                           \
	__asm__(".pushsection .text; .globl " #name "; .type " #name ", %function; " #name         \
		": " body "; .size " #name ", . - " #name "; .popsection")

/* Nothing is too short on arm64, where a loop back to the entry rules the patch out instead. */
TINY(first, BY_ARCH("mov %edi, %eax; ret", "1: cbnz wzr, 1b; ret"));
TINY(second, BY_ARCH("mov %esi, %eax; ret", "1: cbnz wzr, 1b; mov w0, w1; ret"));
TINY(after, "ret");
__asm__(".symver first, pick@OLD; .symver second, pick@@NEW");
