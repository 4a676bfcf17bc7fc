/*
 * Functions of known length: leaf_long runs 100 instructions more than leaf_short.
 *
 *   leaves CALLS [threads|fork|interrupted]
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

#include "control.h"

#define OPAQUE __attribute__((noinline, weak))
#define NOPS(count) __asm__ volatile(".rept " #count "\n nop\n .endr")

static long calls;

OPAQUE void leaf_short(void)
{
	NOPS(10);
}

OPAQUE void leaf_long(void)
{
	NOPS(110);
}

OPAQUE void parent(void)
{
	leaf_short();
	leaf_long();
	NOPS(1);
}

OPAQUE void interrupted(void)
{
	sim_order(SIM_OFF_PMU);
	sim_order(SIM_ON_PMU);
}

static void *exercise(void *with_interruptions)
{
	for (long i = 0; i < calls; i++) {
		parent();
		if (with_interruptions)
			interrupted();
	}
	/* What follows need not be stepped through. */
	sim_order(SIM_OFF_PMU);
	return NULL;
}

static void exercise_and_withdraw(bool with_handlers, const char *path)
{
	if (with_handlers) {
		signal(SIGILL, _exit);
		signal(SIGSEGV, _exit);
	}
	for (long i = 0; i < calls; i++)
		parent();
	sim_order(SIM_DENY_USER_READS);
	if (path && write(open(path, O_WRONLY), "0", 1) != 1)
		exit(1);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";
	pthread_t threads[3];

	calls = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	if (strcmp(mode, "threads") == 0) {
		for (int i = 0; i < 3; i++)
			pthread_create(&threads[i], NULL, exercise, NULL);
		for (int i = 0; i < 3; i++)
			pthread_join(threads[i], NULL);
		return 0;
	}
	if (strstr(mode, "withdrawn"))
		exercise_and_withdraw(strstr(mode, "handled"), argv[3]);
	exercise(strcmp(mode, "interrupted") == 0 ? argv : NULL);
	if (strcmp(mode, "interrupted") == 0)
		parent();
	if (strcmp(mode, "fork") == 0 && fork() == 0)
		exercise(NULL);
	wait(NULL);
	return 0;
}
