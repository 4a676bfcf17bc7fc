/* Calls whose page faults and sleeps are known. */
#include <sys/mman.h>
#include <unistd.h>

#include "case.h"

OPAQUE void touch(volatile char *memory, long pages)
{
	for (long i = 0; i < pages; i++)
		memory[i * 4096] = 1;
}

OPAQUE void nap(void)
{
	usleep(20000);
	__asm__ volatile("");
}

OPAQUE void both(char *memory)
{
	touch(memory, 50);
	nap();
	__asm__ volatile("");
}

int main(void)
{
	char *memory =
		mmap(NULL, 200 * 4096L, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, 200 * 4096L, MADV_NOHUGEPAGE);
	usleep(1);
	for (long i = 0; i < 3; i++)
		both(memory + i * 50 * 4096);
	return 0;
}
