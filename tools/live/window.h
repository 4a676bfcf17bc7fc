/* The part of a run that is measured: `pmshim run --delay` and `--duration`. */
#pragma once

#include "rt/base.h"

struct window {
	uint64_t delay_ns, duration_ns; /* 0 for none */
	int keeper;
};

/*
 * Before the command starts. Tells new processes of the window through the environment, and starts
 * a child that steers those that are running at each end of it. False after one line.
 */
bool window_open(struct window *window, uint64_t run);
void window_close(const struct window *window);
