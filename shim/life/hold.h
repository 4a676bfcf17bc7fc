/*
 * Holds the other threads still while the report of an ending is written. Without the library they
 * would be gone by then, and must not go on to write files or to use destroyed globals.
 */
#pragma once

#include "rt/base.h"

/*
 * Context: signal, with signals blocked. Call it only if the process is sure to end. It adds to
 * *mask the signals that the calling thread should leave blocked.
 */
void pms_hold_begin(uint64_t *mask);
/*
 * The threads stay still for a little longer, which is time enough to end. They are let go after
 * that, because the rest of exit() may be waiting for a lock that one of them has.
 */
void pms_hold_end(void);
