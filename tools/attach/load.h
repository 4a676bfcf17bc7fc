/* Loads the library into a process that lacks it. Context: the work of tracer_run(). */
#pragma once

#include "attach/target.h"

enum outcome load_library(struct target *target);
