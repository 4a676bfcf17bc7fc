/*
 * Writes the report file, without overwriting another process's. The caller holds the ending lock.
 */
#pragma once

#include "rt/base.h"

/* Context: setup. Warns at start-up if the report's path is not writable. */
void pms_output_init(void);

/*
 * Context: signal. A later report of the same process replaces this one. Returns whether the report
 * has reached a place where the user will find it.
 */
bool pms_output_write(void);
/* Whether this process has a report on disk. */
bool pms_output_exists(void);
/* Whether this process wrote a report to the same path before it called exec. */
bool pms_output_exists_from_before(void);

/*
 * Opens the report file ahead of a call such as setuid(), which may take away the right to create
 * it. `owner` is the user id to give the file to, or -1.
 */
void pms_output_reserve(int owner);
/*
 * Call this after that call. It removes the reserved file if the process still has the right to.
 * Otherwise it returns true, and the caller must write a report at once, so that the file is not
 * left empty.
 */
bool pms_output_review_reservation(void);
