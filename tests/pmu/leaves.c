/*
 * Functions of known length, their return included: leaf_short runs 11 instructions, leaf_long 111
 * and leaf_tiny 1. `parent` runs 20 of its own and calls the first two; `jumper` runs 10, of which
 * the last is a jump to leaf_long.
 *
 *   leaves CALLS [threads|fork|interrupted|kinds|rare|migrating|stalling]
 *   leaves CALLS racing|racing-crowded|leaving|arriving|half-off
 *   leaves CALLS withdrawn|withdrawn-handled [SWITCH]    writes 0 to that file half-way
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../programs/case.h"
#include "control.h"

#define STEPS(count) ".rept " #count "\n" BY_ARCH("mov %ecx, %edx", "mov w3, w4") "\n.endr\n"
#define CALL(callee) BY_ARCH("call ", "bl ") #callee "\n"
/* With 3 instructions beside the body. */
#define CALLER(name, body)                                                                         \
	FUNCTION(name, BY_ARCH("push %rbx; .cfi_adjust_cfa_offset 8\n" body                        \
			       "pop %rbx; .cfi_adjust_cfa_offset -8; ret",                         \
			       "stp x29, x30, [sp, #-16]!\n" body "ldp x29, x30, [sp], #16; ret"))

void leaf_short(void), leaf_long(void), leaf_tiny(void), parent(void), jumper(void),
	grandparent(long *key);
FUNCTION(leaf_short, STEPS(10) "ret");
FUNCTION(leaf_long, STEPS(110) "ret");
FUNCTION(leaf_tiny, "ret; .balign 16");
FUNCTION(jumper, STEPS(9) BY_ARCH("jmp ", "b ") "leaf_long");
CALLER(parent, STEPS(15) CALL(leaf_short) CALL(leaf_long));
/* 30 instructions */
CALLER(grandparent, STEPS(24) CALL(leaf_tiny) CALL(parent) CALL(jumper));

/*
 * The rarer paths of a probe. The two twins lie 256 KiB apart, so that their call sites have the
 * same home in the table of sites. `far_jumper` begins a chain of three tail calls.
 */
void near_twin(void), far_twin(void), far_jumper(void), mid_jumper(void), rare(long **key);
__asm__(".pushsection .text; .balign 256 * 1024; .popsection");
CALLER(near_twin, STEPS(6) CALL(leaf_tiny));
__asm__(".pushsection .text; .balign 256 * 1024; .popsection");
CALLER(far_twin, STEPS(6) CALL(leaf_tiny));
FUNCTION(mid_jumper, STEPS(9) BY_ARCH("jmp ", "b ") "jumper");
FUNCTION(far_jumper, STEPS(9) BY_ARCH("jmp ", "b ") "mid_jumper");
/* 20 instructions */
CALLER(rare, STEPS(13) CALL(leaf_short) CALL(near_twin) CALL(far_twin) CALL(far_jumper));

static long calls;
static const char *mode;

static bool in_mode(const char *name)
{
	return strcmp(mode, name) == 0;
}

OPAQUE void interrupted(void)
{
	sim_order(SIM_OFF_PMU);
	sim_order(SIM_ON_PMU);
}

OPAQUE void migrate(void)
{
	sim_order(SIM_MIGRATE);
}

OPAQUE void long_call(long turns)
{
#pragma GCC unroll 1
	while (turns--)
		__asm__ volatile(".rept 98\n nop\n .endr");
}

OPAQUE void stalled_call(long turns)
{
	long_call(turns);
	__asm__ volatile("");
}

static void *exercise(void *unused)
{
	static long key = 7, *pointer = &key;

	for (long i = 0; i < calls; i++) {
		if (in_mode("kinds"))
			grandparent(&key);
		else if (in_mode("rare"))
			rare(&pointer);
		else
			parent();
		if (in_mode("interrupted"))
			interrupted();
		if (in_mode("migrating") && i % 4 == 3)
			migrate();
	}
	if (in_mode("stalling")) {
		long_call(600);
		sim_order(SIM_STALL);
		stalled_call(1200);
		return NULL;
	}
	/* What follows need not be stepped through. */
	sim_order(SIM_OFF_PMU);
	return unused;
}

static void exercise_and_withdraw(const char *path)
{
	if (in_mode("withdrawn-handled")) {
		signal(SIGILL, _exit);
		signal(SIGSEGV, _exit);
	}
	for (long i = 0; i < calls; i++)
		parent();
	sim_order(SIM_DENY_USER_READS);
	if (path && write(open(path, O_WRONLY), "0", 1) != 1)
		exit(1);
}

/* With SIGSEGV blocked, it moves to the other kind of core in the middle of a reading. */
static void race(void)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	parent();
	if (in_mode("racing-crowded"))
		sim_order(SIM_HOLD_COUNTERS);
	parent();
	sim_order(SIM_MIGRATE_AT_READ);
	for (long i = 0; i < calls; i++)
		parent();
}

/* The second half of its work is on the other kind of core, and ends there. */
static void change_cores(void)
{
	if (in_mode("arriving"))
		migrate();
	parent();
	long_call(calls);
	migrate();
	long_call(calls);
	parent();
}

static void *stop_half_off(void *barrier)
{
	for (long i = 0; i < calls; i++)
		parent();
	sim_order(SIM_HALF_OFF_PMU);
	pthread_barrier_wait(barrier);
	pause();
	return NULL;
}

static void exit_during_a_switch(void)
{
	static pthread_barrier_t barrier;
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&thread, NULL, stop_half_off, &barrier);
	pthread_barrier_wait(&barrier);
}

int main(int argc, char **argv)
{
	pthread_t threads[3];

	calls = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	mode = argc > 2 ? argv[2] : "";
	if (in_mode("threads")) {
		for (int i = 0; i < 3; i++)
			pthread_create(&threads[i], NULL, exercise, NULL);
		for (int i = 0; i < 3; i++)
			pthread_join(threads[i], NULL);
		return 0;
	}
	if (strstr(mode, "racing"))
		return race(), 0;
	if (in_mode("leaving") || in_mode("arriving"))
		return change_cores(), 0;
	if (in_mode("half-off"))
		return exit_during_a_switch(), 0;
	if (strstr(mode, "withdrawn"))
		exercise_and_withdraw(argv[3]);
	exercise(NULL);
	if (in_mode("interrupted"))
		parent();
	if (in_mode("fork") && fork() == 0)
		exercise(NULL);
	wait(NULL);
	return 0;
}
