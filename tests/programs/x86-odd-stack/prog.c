#include <stdio.h>

#include "case.h"

#define EACH_SCRATCH ".irp r, rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11\n"

long call_misaligned(long bytes);
FUNCTION(touch_nothing, "nopl 1(%rax,%rax); ret");
FUNCTION(call_misaligned,
	 "push %rbp; mov %rsp, %rbp; sub %rdi, %rsp; .set value, 3\n" EACH_SCRATCH
	 "mov $value, %\\r; .set value, value * 7\n.endr\n"
	 "call touch_nothing\n" EACH_SCRATCH "imul $3, %rax; add %\\r, %rax\n.endr\n"
	 "leave; ret");

int main(void)
{
	for (long bytes = 1; bytes <= 16; bytes++)
		printf("%ld\n", call_misaligned(bytes));
	return 0;
}
