/* Finds which integer argument holds a parameter at its function's entry. */
#pragma once

#include "inspect/debug.h"

struct debug_function {
	struct debug_info *info;
	Dwarf_Die die;
	uint64_t address;
	bool is_clone; /* the compiler has changed its parameters */
};

struct parameter {
	Dwarf_Die die;
	int argument; /* counted from 0, or -1 if it is not known to be an integer argument */
};

/* `name` is the parameter's own, or argN. */
bool parameter_find(struct debug_function *function, const char *name, size_t length,
		    struct parameter *found);
