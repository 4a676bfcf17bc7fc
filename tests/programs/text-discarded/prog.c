#include <stdio.h>
#include <sys/mman.h>

#include "case.h"

#define OWN_PAGE __attribute__((aligned(BY_ARCH(4096, 65536))))

OPAQUE OWN_PAGE int discarded(int n)
{
	return n * 1000 + 1;
}

OPAQUE OWN_PAGE int kept(int n)
{
	return n * 2000 + 1;
}

int main(void)
{
	for (int i = 0; i < 6; i++) {
		if (i == 3 && madvise((void *)discarded, 1, MADV_DONTNEED) != 0)
			return 1;
		printf("%d\n", discarded(i) + kept(i));
	}
	return 0;
}
