/* Work that could kill or dirty the process is done in a throwaway copy of it. */
#pragma once

#include "rt/base.h"

/*
 * Runs work(data) in a child that sends no SIGCHLD, is invisible to wait() and dumps no core.
 * When it finishes, its `size` bytes at `data` are copied back and the result is 0. Otherwise:
 * -EINTR if it was killed, or the reason why it could not be started.
 */
int pms_child_run(void (*work)(void *data), void *data, size_t size);
