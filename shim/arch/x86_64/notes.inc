/* Ends every assembly file: without it, the program would get an executable stack and lose CET. */
#include <cet.h>

	.section .note.GNU-stack, "", @progbits
