/* What cannot work is refused before anything is changed. */
#pragma once

#include "attach/target.h"

/* Opens and surveys target->pid, or explains why that is not allowed. */
enum outcome refusals_open(struct target *target);
/* Checks the program and its threads. Context: the work of tracer_run(). */
enum outcome refusals_check(struct target *target, bool writes_report);
