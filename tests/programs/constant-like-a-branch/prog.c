#include <stdio.h>

#include "case.h"

/* On arm64 the patch is longer than one instruction only after a paciasp. */
int target(int n);
FUNCTION(target, BY_ARCH("lea 1000(%rdi), %eax; ret", "hint 25; add w0, w0, #1000; hint 29; ret"));

#define BRANCH BY_ARCH(".fill 32, 1, 0x90; .byte 0xe9; .long target + 2 - . - 4", "b target + 4")
__asm__(".pushsection .rodata; .balign 4;" BRANCH "; .popsection");

int main(void)
{
	printf("%d\n", target(1));
	return 0;
}
