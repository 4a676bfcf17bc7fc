/* Checks the equations of docs/design.md, in a build with assertions. */
#pragma once

#include "thread/state.h"

/* In the thread itself, with signals blocked and no probe half-way. */
void pms_invariants_check(const struct pms_thread *thread);
