/*
 * The rows that the functions with one as= share. Each function keeps a record of its own, which
 * says how it is hooked, and the rows belong to one more record, which has the name.
 */
#pragma once

#include "modules/hook.h"

/*
 * Needs the module and arena locks. Gives a new hook with as= the rows of that name. Returns them,
 * or NULL when memory runs out.
 */
struct pms_shared_rows *pms_shared_rows_join(struct pms_module_hook *hook);
