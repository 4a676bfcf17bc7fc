/* Waits for good inside a call that returns to the fourth byte of its caller. For x86-64. */
#include <stdio.h>
#include <unistd.h>

void relay(void (*function)(void));

__asm__(".text; .p2align 4; .globl relay; .type relay, @function\n"
	"relay: .cfi_startproc\n"
	"push %rax; .cfi_adjust_cfa_offset 8\n"
	"call *%rdi\n"
	"pop %rax; .cfi_adjust_cfa_offset -8\n"
	"ret\n"
	".cfi_endproc; .size relay, . - relay; .p2align 4");

static void park(void)
{
	puts("parked");
	fflush(stdout);
	for (;;)
		pause();
}

int main(void)
{
	relay(park);
	return 0;
}
