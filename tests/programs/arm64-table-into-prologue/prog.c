#include <stdio.h>

#include "case.h"

long by_table(long steps, long sum), by_neighbour(long n), neighbour(long n), by_loop(long n),
	plain(long n);

FUNCTION(by_table, "1: add x1, x1, #7; subs x0, x0, #1; cset w2, gt; cmp w2, #1\n"
		   "adrp x3, 3f; add x3, x3, :lo12:3f; ldrb w2, [x3, w2, uxtw]\n"
		   "adr x3, 2f; add x2, x3, w2, sxtb #2; br x2\n"
		   "2: mov x0, x1; ret\n"
		   ".pushsection .rodata; 3: .byte 0, (1b - 2b) / 4; .popsection");
FUNCTION(by_neighbour, "hint 34; .Lshared: add x0, x0, #1000; ret");
FUNCTION(neighbour, "add x0, x0, #5; b .Lshared");
FUNCTION(by_loop, "1: add x0, x0, #300; cmp x0, #1000; b.lt 1b; ret");
FUNCTION(plain, "add x0, x0, #1000; ret");

int main(void)
{
	for (long i = 1; i <= 10; i++)
		printf("%ld %ld %ld %ld %ld\n", by_table(i, 0), by_neighbour(i), neighbour(i),
		       by_loop(i), plain(i));
	return 0;
}
