/* For cases whose workers each end in another way. */
#pragma once

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

OPAQUE int work(int n)
{
	return n * 1000 + 1;
}

static inline void work_times(int count)
{
	for (int i = 0; i < count; i++)
		work(i);
}

/* Runs the statements in a child, and prints how it ended. */
#define IN_WORKER(...)                                                                             \
	do {                                                                                       \
		int status;                                                                        \
                                                                                                   \
		fflush(stdout);                                                                    \
		if (fork() == 0) {                                                                 \
			__VA_ARGS__;                                                               \
			_exit(0);                                                                  \
		}                                                                                  \
		wait(&status);                                                                     \
		dprintf(1, "line %d: status %#x\n", __LINE__, status);                             \
	} while (0)
