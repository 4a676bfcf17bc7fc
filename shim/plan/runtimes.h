/* Language runtimes that walk or move their own stacks, and so cannot meet a thunk's address. */
#pragma once

#include "plan/target.h"

struct pms_runtime;

/* The runtime that the module holds, or NULL. Its symbols must have been listed. */
const struct pms_runtime *pms_runtime_find(const struct pms_object *object);
/* Why the function at this address cannot be hooked, or NULL. The symbols must be sorted. */
const char *pms_runtime_refusal(const struct pms_runtime *runtime, const struct pms_object *object,
				uint64_t address);
