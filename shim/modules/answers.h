/*
 * Chooses a module's functions with the help of `pmshim run`, where items need debug information
 * or the module is stripped. config/question.h has the protocol. Needs the module lock.
 */
#pragma once

#include "modules/module.h"

/* As pms_matcher_select(), for a module that is open. */
bool pms_answers_select(struct pms_matcher *matcher, struct pms_module *module,
			struct pms_targets *targets, struct pms_pool *scratch);
