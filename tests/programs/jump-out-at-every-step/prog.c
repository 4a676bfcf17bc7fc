#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

#include "case.h"
#include "step.h"

#define STRIDE BY_ARCH(1, 7) /* a step is slow under QEMU */

static sigjmp_buf again;
static volatile int steps_left, round_number, finished;
static volatile long sum;

OPAQUE long busy(long n)
{
	return n * 1000 + 3;
}

OPAQUE long later(long n)
{
	return n * 1000 + 7;
}

/* The buffer is never written, so it keeps whatever an abandoned probe left there. */
OPAQUE long from_far_deeper(long n)
{
	volatile char buffer[16384];

	buffer[0] = 1;
	return later(n) + buffer[0];
}

OPAQUE long through_a_frame(long n)
{
	volatile char buffer[256];

	buffer[0] = 1;
	return busy(n) + buffer[0];
}

static void on_step(int number)
{
	(void)number;
	if (--steps_left < 0)
		siglongjmp(again, 1);
}

OPAQUE void all_rounds(void)
{
	sum = through_a_frame(0) + from_far_deeper(0);
	for (round_number = 0; round_number < 1200; round_number++) {
		/* The second half of the rounds takes the signal on another stack. */
		struct sigaction action = {.sa_handler = on_step,
					   .sa_flags = round_number < 600 ? 0 : SA_ONSTACK};

		sigaction(SIGTRAP, &action, NULL);
		steps_left = round_number % 600;
		finished &= steps_left > 0;
		if (sigsetjmp(again, 1)) {
			/* The handler has jumped out. */
		} else if (!finished && round_number % STRIDE == 0) {
			start_stepping();
			through_a_frame(1);
			stop_stepping();
			finished = 1;
		}
		sum += from_far_deeper(round_number);
	}
}

int main(void)
{
	static char stack[65536];

	sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
	all_rounds();
	printf("%ld\n", sum);
	return 0;
}
