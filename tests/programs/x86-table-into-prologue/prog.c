#include <stdio.h>

#include "case.h"

int by_table(long steps), by_far_jump(int n), far_neighbour(int n), by_cold_part(int n),
	plain(int n);

FUNCTION(by_table, "xor %eax, %eax\n"
		   "1: add $7, %eax; xor %ecx, %ecx; dec %rdi; setg %cl\n"
		   "lea 3f(%rip), %rdx; movslq (%rdx,%rcx,4), %rcx; add %rdx, %rcx; jmp *%rcx\n"
		   "2: ret\n"
		   ".pushsection .rodata; .balign 4; 3: .long 2b - 3b, 1b - 3b; .popsection");
FUNCTION(by_far_jump, "mov %edi, %eax; .Lshared: add $1000, %eax; ret");
FUNCTION(plain, "lea 1000(%rdi), %eax; ret; .fill 400, 1, 0xcc");
FUNCTION(far_neighbour, "lea 5(%rdi), %eax; test %edi, %edi; jne .Lshared; ret");
FUNCTION(by_cold_part, ".Lentry: cmp $1000, %edi; jl by_cold_part.cold; mov %edi, %eax; ret");
FUNCTION(by_cold_part.cold, "add $300, %edi; jmp .Lentry");

int main(void)
{
	for (int i = 1; i <= 10; i++)
		printf("%d %d %d %d %d\n", by_table(i), by_far_jump(i), far_neighbour(i),
		       by_cold_part(i), plain(i));
	return 0;
}
