#include <stdio.h>

#include "case.h"

int triangle(int n);
FUNCTION(triangle, "	xor %eax, %eax\n"
		   "1:	add %edi, %eax\n"
		   "	dec %edi\n"
		   "	jg 1b\n"
		   "	ret");

/* A turn of this loop is not a call. */
unsigned strip_zeros(unsigned n);
FUNCTION(strip_zeros, "1:	mov %edi, %eax\n"
		      "	shr %edi\n"
		      "	test $1, %al\n"
		      "	jz 1b\n"
		      "	ret");

int main(void)
{
	for (int i = 1; i <= 10; i++)
		printf("%d %u\n", triangle(i), strip_zeros(i * 8));
	return 0;
}
