/*
 * launch ROUNDS LIBRARY SYMBOLS...: starts this program in turn plain and with each list of
 * symbols, and prints the least time of each in ms.
 */
#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MOST_LISTS 8
#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
#define DEFINE(n)                                                                                  \
	__attribute__((noinline, weak)) int hooked_##n(void)                                       \
	{                                                                                          \
		return 1000;                                                                       \
	}
#define CALL(n) -hooked_##n()

EACH(DEFINE)

static double time_start(char *self, const char *library, const char *symbols)
{
	struct timespec start, end;
	pid_t child;
	int status;

	setenv("LD_PRELOAD", symbols ? library : "", 1);
	setenv("PMSHIM_SYMBOLS", symbols ? symbols : "", 1);
	clock_gettime(CLOCK_MONOTONIC, &start);
	if (posix_spawn(&child, self, NULL, NULL, (char *[]){self, NULL}, environ) != 0 ||
	    waitpid(child, &status, 0) < 0 || status != 0)
		errx(1, "%s failed", self);
	clock_gettime(CLOCK_MONOTONIC, &end);
	return (double)(end.tv_sec - start.tv_sec) * 1e3 +
	       (double)(end.tv_nsec - start.tv_nsec) / 1e6;
}

int main(int argc, char **argv)
{
	double least[MOST_LISTS + 1] = {0};
	int lists = argc - 3;

	if (argc == 1)
		return 10000 EACH(CALL);
	if (lists < 1 || lists > MOST_LISTS)
		errx(2, "usage: launch ROUNDS LIBRARY SYMBOLS...");
	for (long round = 0, rounds = strtol(argv[1], NULL, 10); round < rounds; round++) {
		for (int i = 0; i <= lists; i++) {
			double elapsed = time_start(argv[0], argv[2], i ? argv[2 + i] : NULL);

			least[i] = !round || elapsed < least[i] ? elapsed : least[i];
		}
	}
	for (int i = 0; i <= lists; i++)
		printf("%.2f%c", least[i], i < lists ? ' ' : '\n');
	return 0;
}
