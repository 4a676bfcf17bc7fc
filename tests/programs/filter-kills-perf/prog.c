#include <stdio.h>
#include <unistd.h>

#include "case.h"
#include "filter.h"

OPAQUE long work(long n)
{
	return n * 1000 + 7;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return INSTALL_FILTER(KILL_ON(SYS_perf_event_open)) ||
		       execl(argv[0], argv[0], NULL);
	for (int i = 0; i < 10; i++)
		printf("%ld %d\n", work(i), getppid() > 0);
	return 0;
}
