#include <stdio.h>

#include "case.h"

/* gcc leaves this behind when it finds the length of an array to be a constant. */
int restorer(int n);
FUNCTION(restorer,
	 BY_ARCH("push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset %rbx, -16; mov %rsp, %rbx;"
		 "lea (%rsp), %r8; lea 1(%rdi), %eax; mov %r8, %rsp; mov %rbx, %rsp;"
		 "pop %rbx; .cfi_adjust_cfa_offset -8; ret",
		 "str x19, [sp, #-16]!; .cfi_def_cfa_offset 16; .cfi_offset x19, -16; mov x19, sp;"
		 "add w0, w0, #1; mov sp, x19; ldr x19, [sp], #16; .cfi_def_cfa_offset 0; ret"));

OPAQUE int caller(int n)
{
	return 2 * restorer(n);
}

int main(void)
{
	for (int i = 0; i < 10; i++)
		printf("%d\n", caller(i));
	return 0;
}
