#include <stdio.h>

#include "case.h"

int counter;
int triple(int n)
{
	return n * 3;
}
int (*target)(int) = triple;

int load(void), *locate(void), is_seven(void), forward(int n), halve(int n);
void bump(void);

FUNCTION(load, "mov counter(%rip), %eax; ret");
FUNCTION(locate, "lea counter(%rip), %rax; ret");
/* In these two an immediate follows the displacement. */
FUNCTION(bump, "addl $1, counter(%rip); ret");
FUNCTION(is_seven, "cmpl $7, counter(%rip); sete %al; movzbl %al, %eax; ret");
FUNCTION(forward, "jmp *target(%rip)");
FUNCTION(halve, "test %edi, %edi; js 1f; mov %edi, %eax; shr %eax; ret; 1: mov $-1, %eax; ret");

int main(void)
{
	for (int i = 0; i < 10; i++) {
		bump();
		printf("%d %d %d %d %d\n", load(), locate() == &counter, is_seven(), forward(i),
		       halve(i - 4));
	}
	return 0;
}
