/* Functions that share one copy of their code, because the linker or compiler found them equal. */
#pragma once

#include "plan/select.h"

#define PMS_TWINS_TEXT_MAX 640
#define PMS_TWINS_OPENING "its calls include those of "

/*
 * Appends a sentence that names the other functions at the target's address. False if there are
 * none but aliases. The symbols must be sorted.
 */
bool pms_twins_describe(struct pms_text *out, const struct pms_object *object,
			const struct pms_module_names *module, const struct pms_target *target);
