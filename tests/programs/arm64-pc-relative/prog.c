#include <stdio.h>

#include "case.h"

long seed = 4711;
long by_adr(long), by_adrp(long), by_literal(long), by_b(long), by_cbz(long), by_tbnz(long),
	compare(long), by_signed_cbz(long);

FUNCTION(by_adr, "adr x1, seed; ldr x1, [x1]; add x0, x0, x1; ret");
FUNCTION(by_adrp, "adrp x1, seed; ldr x1, [x1, :lo12:seed]; sub x0, x1, x0; ret");
FUNCTION(by_literal, "ldr x1, seed; mul x0, x0, x1; ret");
FUNCTION(by_b, "b unhooked");
FUNCTION(unhooked, "add x0, x0, #100; ret");
FUNCTION(by_cbz, "cbz x0, 1f; mov x0, #5; 1: ret");
FUNCTION(by_tbnz, "tbnz x0, #1, 1f; neg x0, x0; 1: ret");
FUNCTION(by_flags, "b.lt 1f; mov x0, #99; 1: ret");
FUNCTION(compare, "cmp x0, #5; b by_flags");
FUNCTION(by_signed_cbz, "hint 25; .cfi_negate_ra_state; cbz x0, 1f; mov x0, #6; 1: hint 29;"
			".cfi_negate_ra_state; ret");

int main(void)
{
	for (long i = 0; i < 10; i++)
		printf("%ld %ld %ld %ld %ld %ld %ld %ld\n", by_adr(i), by_adrp(i), by_literal(i),
		       by_b(i), by_cbz(i), by_tbnz(i), compare(i), by_signed_cbz(i));
	return 0;
}
