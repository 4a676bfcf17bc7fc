#include <stdio.h>

#include "case.h"

/* Returns the start of the buffer. */
char *fill(char *buffer, int byte, long size);
FUNCTION(fill, "	mov %rdi, %rax\n"
	       ".Lbody:	movb %sil, -1(%rdi, %rdx)\n"
	       "	cmp $1, %rdx\n"
	       "	je 2f\n"
	       "1:	movb %sil, -2(%rdi, %rdx)\n"
	       "	dec %rdx\n"
	       "	cmp $1, %rdx\n"
	       "	jne 1b\n"
	       "2:	ret");

/* Returns its end. Hand-written string routines are often paired like this. */
char *fill_to_end(char *buffer, int byte, long size);
FUNCTION(fill_to_end, "	lea (%rdi, %rdx), %rax\n"
		      "	jmp .Lbody");

int main(void)
{
	for (int i = 1; i <= 10; i++) {
		char line[32] = "";
		fill_to_end(fill_to_end(fill(line, '.', 24), 'a', i), 'b', i);
		puts(line);
	}
	return 0;
}
