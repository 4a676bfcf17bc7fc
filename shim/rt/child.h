/* Runs work that could crash the process, or leave state behind, in a forked child. */
#pragma once

#include "rt/base.h"

/*
 * Runs work(data) in a child that sends no SIGCHLD, is invisible to wait() and dumps no core.
 * Returns 0 once the child has finished and its copy of the `size` bytes at `data` has been copied
 * back. Returns -EINTR if it was killed, or -errno if it could not be started.
 */
int pms_child_run(void (*work)(void *data), void *data, size_t size);
/*
 * No child is started in a pid namespace other than the caller's. /proc tells, and for where there
 * is none, call this when the program may have entered one.
 */
void pms_child_suspect_namespace(void);
