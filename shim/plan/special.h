/* Functions and modules that are known by name to need care. */
#pragma once

#include "plan/target.h"

/* Each returns a reason, or NULL. */
const char *pms_special_refusal(const char *name);
const char *pms_special_entry_only(const char *name, enum pms_role *role);
/* For a module of a runtime that walks its own stacks. Its symbols must be listed. */
const char *pms_special_runtime(const struct pms_object *object);

/* Whether a function that jumps to this one cannot be called from a thunk either. */
bool pms_special_needs_real_caller(const char *name);
bool pms_special_is_go(const struct pms_image *image, const struct pms_image *file);
