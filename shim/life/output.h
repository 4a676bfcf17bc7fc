/* Puts the report in its file, so that none is lost to another. Needs the ending lock. */
#pragma once

#include "rt/base.h"

/* Context: setup. Warns now if the report will not be able to go where it is wanted. */
void pms_output_init(void);

/* Context: signal. A later report of the same process replaces this one. */
void pms_output_write(void);
/* Whether this process has a report on disk. */
bool pms_output_exists(void);
/* Whether it put one in the same place before an exec. */
bool pms_output_exists_from_before(void);

/*
 * Around a call that may take away the right to write there: the first opens the file while that
 * is possible, and the second gives it up again if the right has remained. `owner` may be -1.
 */
void pms_output_reserve(int owner);
/* Returns whether the file is kept. It is empty, so a report must then be written at once. */
bool pms_output_review_reservation(void);
