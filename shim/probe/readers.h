/*
 * A reader is the code that takes a call's readings, and is the last step of a probe's usual path.
 * usual.c has the readers in C. x86-64 has the same steps in arch/x86_64/usual.inc instead.
 */
#pragma once

#include "thread/state.h"

/*
 * Indexed by whether the thread keeps a log, and by PMS_READER_*, to which the last two add the
 * number of counters less one.
 */
extern PMS_HIDDEN const struct pms_reader_code pms_readers[2][PMS_READERS];
