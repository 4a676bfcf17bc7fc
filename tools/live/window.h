/* The part of a run that is measured: `pmshim run --delay` and `--duration`. */
#pragma once

#include "rt/base.h"

struct window {
	uint64_t delay_ns, duration_ns; /* 0 for none */
	int keeper;
};

/* Call before the command starts. New processes learn the window from the environment, and a child
 * of the tool starts and stops those that are already running. Returns false after printing an
 * error. */
bool window_open(struct window *window, uint64_t run);
void window_close(const struct window *window);
