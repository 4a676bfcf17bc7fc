/*
 * The library's own mappings (pms_sys_map() and its kin in sys.h) are never locked, so that the
 * whole of RLIMIT_MEMLOCK is the program's, and a page that is not used is not resident.
 */
#pragma once

#include "rt/base.h"

struct pms_range {
	uintptr_t start, end;
};

/* The program is about to call mlockall(), after which the kernel may lock every new mapping. */
void pms_memory_expect_locking(void);
/* Makes *lowest the lowest of itself and `range`, if `range` has any address from `from` up. */
void pms_memory_keep_lowest(struct pms_range *lowest, struct pms_range range, uintptr_t from);
/* The same, for each of the library's private mappings. */
void pms_memory_find_own(struct pms_range *lowest, uintptr_t from);
/* Call this when a mapping is moved away. pms_sys_unmap() does so itself. */
void pms_memory_forget(const void *start, size_t size);

/* Maps memory, once, that pms_sys_map() hands out when a filter or a limit lets it map no more. */
void pms_memory_set_aside(size_t size);
