/* The address space of one process: which module is mapped where. */
#pragma once

#include "explore/code.h"
#include "explore/jit.h"
#include "explore/records.h"

struct mapping {
	uint64_t start, end;
	uint64_t file_start; /* where offset 0 of the file would be */
	struct code_module *module;
};

struct space {
	int pid;
	struct code *code;
	struct mapping *mappings; /* executable ones, sorted */
	size_t count;
	struct code_module *program;
	uint64_t library_code; /* an address in libpmshim.so, or 0 */
	uint64_t read_ns;      /* when space_read() last ran */
	uint64_t serial;       /* rises when a module's code is replaced */
	struct jit_map jit;
};

void space_add(struct space *space, struct mapped_range range, const char *path);
/* Takes the mappings from /proc. */
void space_read(struct space *space);
/* Gives a forked child its parent's mappings. */
void space_inherit(struct space *child, const struct space *parent);
void space_free(struct space *space);

/* The mapping that holds the address, or NULL. */
const struct mapping *space_mapping(const struct space *space, uint64_t address);
/* The same, with its module opened if it can be. */
const struct mapping *space_find(struct space *space, uint64_t address);
/* What to add to an address of the module's file to get where it is loaded. */
uint64_t mapping_bias(const struct mapping *mapping);
/* Reads the live process's memory. Returns the number of bytes read. */
size_t space_peek(const struct space *space, uint64_t address, void *to, size_t size);
