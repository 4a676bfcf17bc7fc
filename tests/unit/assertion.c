/* Makes one assertion that holds and one that fails, under handlers that would hide a trap. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "rt/assert.h"

int main(void)
{
	int evaluations = 0;

	signal(SIGILL, _exit);
	signal(SIGTRAP, _exit);
	pms_assert(++evaluations == 1);
	pms_assert(++evaluations == 0);
	printf("%d\n", evaluations);
	return 0;
}
