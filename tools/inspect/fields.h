/* Turns the paths of fields in an expression, such as arg1->node->function, into loads. */
#pragma once

#include "inspect/parameters.h"

/* What the expression is for. A path that is all of it must suit that. */
enum field_use { FIELD_INTEGER, FIELD_CALLEE, FIELD_NAME };

/* Returns the expression; or NULL, with the cause and the next step in *problem. The caller frees
 * either. */
char *fields_resolve(struct debug_function *function, const char *text, enum field_use use,
		     char **problem);
