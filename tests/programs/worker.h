/* For cases whose workers each end in another way. */
#pragma once

#include <fcntl.h>
#include <sched.h>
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

/* Makes the process root of a new user namespace, so that it may mount and change its root. */
static inline void become_root(void)
{
	unsigned user = geteuid(), group = getegid();

	if (unshare(CLONE_NEWUSER) < 0 ||
	    dprintf(open("/proc/self/setgroups", O_WRONLY), "deny") < 0 ||
	    dprintf(open("/proc/self/uid_map", O_WRONLY), "0 %u 1", user) < 0 ||
	    dprintf(open("/proc/self/gid_map", O_WRONLY), "0 %u 1", group) < 0)
		_exit(125);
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
