/* Looks up functions and types in a file's DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "inspect/program_file.h"

/* Opens the DWARF in the file or in its separate debug file. NULL if there is none. `file` owns the
 * result. */
struct debug_info *debug_open(struct program_file *file);
void debug_close(struct debug_info *info);

/* The function that begins at this address. */
bool debug_function(struct debug_info *info, uint64_t address, Dwarf_Die *function);
/* Replaces a structure's declaration by its definition. Fails if there is no definition, or if
 * several disagree. */
bool debug_complete_type(struct debug_info *info, Dwarf_Die *type);

/* In how many places this function was inlined. */
size_t debug_inlined_copies(struct debug_info *info, Dwarf_Die *function);
/* The same for all functions whose plain names match the glob. */
size_t debug_inlined_matches(struct debug_info *info, const char *glob);
