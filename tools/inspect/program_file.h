/* An open ELF file: a program or one of its libraries. */
#pragma once

#include "plan/select.h"

struct program_file {
	struct program_file *next;
	char *path, *real_path;
	uint64_t inode;
	struct pms_module_names names;
	struct pms_object object;
	struct debug_info *debug; /* see debug_open() */
	bool is_unresolved; /* the latest item could not be resolved in it, so a fallback applies */
};
