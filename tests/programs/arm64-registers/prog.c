/* prog neon|sve|streaming: fills the registers, makes a call, and prints a sum of what is left. */
#include <stdio.h>
#include <string.h>

#include "case.h"

#define LOW "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"
#define ALL LOW ",16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
#define EACH(list, line) ".irp n," list "\n" line "\n.endr\n"

/* x19 is the source and x20 the destination. x16 and x17 belong to the linker. */
#define AROUND_A_CALL(name, load, store)                                                           \
	void name(const void *in, void *out);                                                      \
	FUNCTION(name,                                                                             \
		 ".arch_extension sve; stp x29, x30, [sp, #-96]!; stp x19, x20, [sp, #16];"        \
		 "stp d8, d9, [sp, #32]; stp d10, d11, [sp, #48]; stp d12, d13, [sp, #64];"        \
		 "stp d14, d15, [sp, #80]; mov x19, x0; mov x20, x1\n" load                        \
		 "bl touch_nothing\n" store                                                        \
		 "ldp d8, d9, [sp, #32]; ldp d10, d11, [sp, #48]; ldp d12, d13, [sp, #64];"        \
		 "ldp d14, d15, [sp, #80]; ldp x19, x20, [sp, #16]; ldp x29, x30, [sp], #96; ret")
#define FIXED(operation, base)                                                                     \
	EACH(LOW ",18", operation " x\\n, [" base ", #512 + 8 * \\n]")                             \
	EACH(ALL, operation " q\\n, [" base ", #16 * \\n]")
#define SCALABLE(operation, base)                                                                  \
	EACH(ALL, operation " z\\n, [" base ", #2 + \\n, mul vl]")                                 \
	EACH(LOW, operation " p\\n, [" base ", #\\n, mul vl]")

FUNCTION(touch_nothing, "nop; ret");
AROUND_A_CALL(neon, FIXED("ldr", "x19"), FIXED("str", "x20"));
AROUND_A_CALL(sve, SCALABLE("ldr", "x19"), SCALABLE("str", "x20"));
AROUND_A_CALL(streaming, ".inst 0xd503437f\n" /* smstart sm */ SCALABLE("ldr", "x19"),
	      SCALABLE("str", "x20") ".inst 0xd503427f\n");

int main(int argc, char **argv)
{
	static _Alignas(16) unsigned char in[34 * 256], out[sizeof(in)];
	const char *kind = argv[argc - 1];

	for (unsigned round = 0; round < 3; round++) {
		unsigned long sum = 0;

		for (size_t i = 0; i < sizeof(in); i++)
			in[i] = (i + round) % 251 + 1;
		(strcmp(kind, "neon") == 0  ? neon
		 : strcmp(kind, "sve") == 0 ? sve
					    : streaming)(in, out);
		for (size_t i = 0; i < sizeof(out); i++)
			sum = sum * 31 + out[i];
		printf("%lx\n", sum);
	}
	return 0;
}
