/* Chooses the thread to borrow. Context: the work of tracer_run(). */
#pragma once

#include "attach/tracee.h"

/* Stops a thread at a place where it can safely call dlopen() or the library, and saves its state.
 */
enum outcome choose_thread(struct target *target, struct tracee *tracee, struct cpu_state *state);
