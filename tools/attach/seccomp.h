/* Finds out whether a seccomp filter might kill the process. Context: the work of tracer_run(). */
#pragma once

#include "attach/target.h"

/* Checks each thread's filters against the system calls that the tool and the library would make.
 * The library makes more of them if the process is to write its own report. */
enum outcome seccomp_check(struct target *target, bool writes_report);
