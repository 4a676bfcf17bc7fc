#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#include "case.h"

static sigjmp_buf again;
static volatile long sink, jumps;

OPAQUE void busy(void)
{
	sink += 3;
}
OPAQUE long later(long n)
{
	return n * 1000 + 7;
}

static void give_up(int number)
{
	(void)number;
	siglongjmp(again, 1);
}

int main(void)
{
	signal(SIGALRM, give_up);
	busy();
	sigsetjmp(again, 1);
	if (jumps++ < 500) {
		setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL);
		for (;;)
			busy();
	}
	long sum = 0;
	for (int i = 0; i < 1000; i++)
		sum += later(i);
	printf("%ld\n", sum);
	return 0;
}
