#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

OPAQUE int work(int n)
{
	return n % 1000 + 1;
}

OPAQUE int in_child(int n)
{
	return n % 1000 + 2;
}

int main(void)
{
	int gate[2], sum = work(1);
	char byte;

	if (pipe(gate) < 0)
		return 1;
	if (fork() == 0) {
		close(gate[1]);
		sum += (int)read(gate[0], &byte, 1);
		for (int i = 0; i < 10; i++)
			sum += in_child(i);
		printf("%d\n", sum);
		return 0;
	}
	/* arm64 has this from Linux 6.12. Before that it fails, and must change nothing. */
	prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
	close(gate[1]);
	wait(NULL);
	return 0;
}
