/* Makes room on a full stack of open calls. Context: hot path, while paused. */
#pragma once

#include "thread/state.h"

/* False if there is none to be had. The calls may move. */
bool pms_depth_make_room(struct pms_thread *thread);
