#include <stdio.h>
#include <string.h>

#include "case.h"

#define EACH_VECTOR                                                                                \
	".irp n, "                                                                                 \
	"0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
#define EACH_MASK ".irp n, 0,1,2,3,4,5,6,7\n"

void round_trip(const void *in, void *out);
FUNCTION(touch_nothing, "mov $1000, %eax; ret");
FUNCTION(round_trip, EACH_VECTOR "vmovdqu64 \\n*64(%rdi), %zmm\\n\n.endr\n" EACH_MASK
				 "kmovw 2048+\\n*2(%rdi), %k\\n\n.endr\n"
				 "push %rax; call touch_nothing; pop %rax\n" EACH_VECTOR
				 "vmovdqu64 %zmm\\n, \\n*64(%rsi)\n.endr\n" EACH_MASK
				 "kmovw %k\\n, 2048+\\n*2(%rsi)\n.endr\n"
				 "vzeroupper; ret");

int main(void)
{
	unsigned char in[2048 + 16], out[sizeof(in)];

	for (int round = 0; round < 3; round++) {
		for (size_t i = 0; i < sizeof(in); i++)
			in[i] = i * 7 + i / 256 + round + 1;
		round_trip(in, out);
		printf("unchanged: %d\n", memcmp(in, out, sizeof(in)) == 0);
	}
	return 0;
}
