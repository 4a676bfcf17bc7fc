/* Looks up functions and types in a file's DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "inspect/program_file.h"

/* Opens the DWARF in the file or in its separate debug file. NULL if there is none. `file` owns the
 * result. */
struct debug_info *debug_open(struct program_file *file);
/* Why DWARF that the file does have cannot all be read, with the next step; or NULL. */
const char *debug_problem(struct program_file *file);
void debug_close(struct debug_info *info);
Dwarf *debug_dwarf(const struct debug_info *info);

enum debug_kind { DEBUG_STRUCTURE, DEBUG_TYPEDEF, DEBUG_VARIABLE, DEBUG_KINDS };

/* Finds a type or a global variable by its name, without any namespace. */
bool debug_find(struct debug_info *info, enum debug_kind kind, const char *name, Dwarf_Die *die);
/* The function that begins at this address. */
bool debug_function(struct debug_info *info, uint64_t address, Dwarf_Die *function);
/* Replaces a structure's declaration by its definition. Fails if there is no definition, or if
 * several disagree. */
bool debug_complete_type(struct debug_info *info, Dwarf_Die *type);

/* In how many places this function was inlined. */
size_t debug_inlined_copies(struct debug_info *info, Dwarf_Die *function);
/* Whether functions whose plain names match the glob were inlined, and none has code of its own. */
bool debug_is_only_inlined(struct debug_info *info, const char *glob);
