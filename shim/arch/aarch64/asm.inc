/* What the assembly files share. */

#define BTI_C hint 34

.macro SYMBOL name
	.globl \name
	.hidden \name
	.type \name, %function
\name:
.endm

/* Without these notes, the program would get an executable stack, and the library would lose BTI. */
	.section .note.GNU-stack, "", %progbits
#ifdef __ARM_FEATURE_BTI_DEFAULT
	.section .note.gnu.property, "a"
	.balign 8
	.long 4, 16, 5			/* NT_GNU_PROPERTY_TYPE_0 */
	.asciz "GNU"
	.long 0xc0000000, 4, 3, 0	/* GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI and PAC */
#endif

	.text
	.balign 4
