/* Finds the functions that were inlined at an address. Only the compilation units that are asked
 * about are read. */
#pragma once

#include <elfutils/libdw.h>

#include "rt/base.h"

#define INLINES_MAX 16

struct inlines;

/* Borrows `dwarf`. */
struct inlines *inlines_open(Dwarf *dwarf);
void inlines_close(struct inlines *inlines);
/* Fills in their symbols, or else their plain names, from the outermost. Returns their number. The
 * names last as long as `dwarf`. */
size_t inlines_at(struct inlines *inlines, uint64_t address, const char *names[INLINES_MAX]);
