/* What the assembly files share. */

/* Without these notes, the program would get an executable stack and lose CET. */
#include <cet.h>
	.section .note.GNU-stack, "", @progbits

#define PMS_X86_THUNK_RETURN 4 /* PMS_ARCH_THUNK_RETURN */

.macro SYMBOL name
	.globl \name
	.hidden \name
	.type \name, @function
\name:
.endm

	.text
