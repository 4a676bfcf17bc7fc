/* Turns one option's path of fields, such as arg1->node->function, into loads. */
#pragma once

#include "inspect/debug.h"

enum field_use { FIELD_INTEGER, FIELD_CALLEE, FIELD_NAME };

struct field_request {
	struct debug_info *info;
	Dwarf_Die function;
	uint64_t address;
	bool is_clone; /* the compiler has changed its parameters */
	enum field_use use;
	const char *path;
	const char *type; /* what the user wrote after the colon, or NULL */
};

/* Returns the expression; or NULL, with the cause and the next step in *problem. The caller frees
 * either. */
char *fields_resolve(struct field_request *request, char **problem);
