/*
 * Gives up on open calls whose end is not known. They stay counted, with the reason. Context: hot
 * path, with the guard held.
 */
#pragma once

#include "thread/state.h"

/*
 * While paused, the time since the call began, less its callees', goes to the thread's `outside`:
 * nothing tells how much of it was its caller's.
 */
void pms_untimed_drop_top(struct pms_thread *thread, enum pms_untimed reason);
void pms_untimed_drop_all(struct pms_thread *thread, enum pms_untimed reason);
