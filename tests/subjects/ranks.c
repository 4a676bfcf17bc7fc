/* For mpirun: rank R calls step() 10 * (R + 1) times, and solve() 5 times. Rank 2 solves slowly. */
#include <stdlib.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline, weak))

OPAQUE void step(void)
{
	__asm__ volatile(".rept 10\n nop\n .endr");
}

OPAQUE void solve(long rank)
{
	usleep(rank == 2 ? 100000 : 1000);
}

int main(void)
{
	const char *text = getenv(getenv("PMI_RANK") ? "PMI_RANK" : "OMPI_COMM_WORLD_RANK");
	long rank = text ? strtol(text, NULL, 10) : 0;

	for (long i = 0; i < 10 * (rank + 1); i++)
		step();
	for (int i = 0; i < 5; i++)
		solve(rank);
	return 0;
}
