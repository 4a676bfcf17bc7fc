#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#include "case.h"

static void *caller_of_main;
static volatile sig_atomic_t samples, truncated, due = 1;

OPAQUE unsigned long work(unsigned long n)
{
	return n / (n % 7 + 1) + 1;
}

static void sample(int number)
{
	(void)number;
	void *frames[64];
	int i = backtrace(frames, 64);
	while (i > 0 && frames[i - 1] != caller_of_main)
		i--;
	truncated += i == 0;
	samples++;
	due = 1;
}

int main(void)
{
	void *frame;
	backtrace(&frame, 1); /* loads the unwinder outside the handler */
	caller_of_main = __builtin_return_address(0);
	signal(SIGALRM, sample);
	for (unsigned long calls = 0; samples < 3000 || calls < 1000; calls++) {
		if (due) {
			due = 0;
			setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50}, NULL);
		}
		work(calls);
	}
	signal(SIGALRM, SIG_IGN);
	printf("most stacks were whole: %d\n", truncated < samples / 2);
	return 0;
}
