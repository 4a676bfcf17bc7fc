/* What /proc says of processes and threads. A process that has gone has no threads and no fields.
 */
#pragma once

#include <stdio.h>

#include "rt/base.h"

struct pids {
	int *items; /* allocated */
	size_t count;
};

/* A line of /proc/PID/maps. */
struct proc_mapping {
	uint64_t low, high, offset, inode;
	bool is_writable, is_code, is_shared, is_deleted;
	char *path; /* without " (deleted)" */
};

struct proc_maps {
	struct proc_mapping *items; /* sorted by address */
	size_t count;
};

void pids_add(struct pids *pids, int pid);
bool pids_have(const struct pids *pids, int pid);

/* Opens /proc/PID/NAME, or returns NULL. */
FILE *proc_open(int pid, const char *name);
/* The threads that have not exited, the oldest first. */
struct pids proc_threads(int pid);
/* The same without a look at each, and so with a main thread that has exited. */
struct pids proc_tasks(int pid);
/* The process and all that descend from it, each after its parent. */
struct pids proc_family(int pid);
bool proc_is_running(int pid);
int proc_parent(int pid);
/* The CPU time of all its threads, or 0. */
uint64_t proc_cpu_ns(int pid);

/* Returns false, and leaves `maps` empty, if they may not be read. */
bool proc_maps_read(struct proc_maps *maps, int pid);
void proc_maps_free(struct proc_maps *maps);

/* The text after "NAME:" in /proc/PID/status, or "". It lasts until this thread's next call. */
const char *proc_status(int pid, const char *name);
long proc_status_number(int pid, const char *name);
