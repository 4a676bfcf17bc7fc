/*
 * Estimates where threads wait. The kernel shows the stack pointer and the instruction of a blocked
 * thread in /proc, so its stack can be unwound without stopping it. Each look stands for the time
 * since the last.
 */
#pragma once

#include "explore/tasks.h"
#include "model/profile.h"

/* Looks at the threads that have gone longest without a look, for a few milliseconds at most. */
void waiting_poll(struct tasks *tasks, struct profile *profile);
