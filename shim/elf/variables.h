/* Finds a module's global and static variables by name. */
#pragma once

#include "elf/symbols.h"

struct pms_variable {
	uint64_t address;
	unsigned count; /* of different variables with that name: 0, 1, or more */
	bool is_exported, is_thread_local;
};

/* Searches the exports, and the symbol table if the object is open. A name may be demangled. */
struct pms_variable pms_variable_find(const struct pms_object *object, const char *name);
