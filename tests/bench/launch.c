/*
 * launch TRIES LIBRARY SYMBOLS COMMAND...: runs the command in turn plain and hooked, and prints
 * the least time of each in ms.
 */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static posix_spawn_file_actions_t silence;

static double time_run(char **command, const char *library)
{
	struct timespec start, end;
	pid_t child;
	int status;

	setenv("LD_PRELOAD", library, 1);
	clock_gettime(CLOCK_MONOTONIC, &start);
	if (posix_spawn(&child, command[0], &silence, NULL, command, environ) != 0 ||
	    waitpid(child, &status, 0) < 0 || status != 0)
		errx(1, "%s failed", command[0]);
	clock_gettime(CLOCK_MONOTONIC, &end);
	return (double)(end.tv_sec - start.tv_sec) * 1e3 +
	       (double)(end.tv_nsec - start.tv_nsec) / 1e6;
}

int main(int argc, char **argv)
{
	double least[2] = {0};

	if (argc < 5)
		errx(2, "usage: launch TRIES LIBRARY SYMBOLS COMMAND...");
	setenv("PMSHIM_SYMBOLS", argv[3], 1);
	posix_spawn_file_actions_init(&silence);
	posix_spawn_file_actions_addopen(&silence, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	for (long try = 0, tries = strtol(argv[1], NULL, 10); try < tries; try++) {
		for (int i = 0; i < 2; i++) {
			double elapsed = time_run(argv + 4, i ? argv[2] : "");

			least[i] = !try || elapsed < least[i] ? elapsed : least[i];
		}
	}
	printf("%.3f %.3f\n", least[0], least[1]);
	return 0;
}
