/* What revert_driver.c exports. */
#pragma once

#include "../../shim/rt/base.h"

/* Applies or reverts the hook of this name, or with NULL all hooks. Returns 0 or -errno. */
PMS_EXPORT int driver_set_hooked(const char *name, bool hooked);
/* Whether the program's code, or its GOT, is what it was before the library started. */
PMS_EXPORT bool driver_code_is_pristine(void);
PMS_EXPORT bool driver_got_is_pristine(void);
