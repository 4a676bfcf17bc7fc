/* Questions about DWARF's types. */
#pragma once

#include "inspect/debug.h"

uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise);
bool die_is_named(Dwarf_Die *die, const char *text, size_t length);
/* The DIE's type, without typedefs and qualifiers. False for void. */
bool type_of(Dwarf_Die *die, Dwarf_Die *type);

bool type_is_reference(Dwarf_Die *type);
/* A reference is a pointer too. */
bool type_is_pointer(Dwarf_Die *type);
bool type_is_structure(Dwarf_Die *type);
bool type_is_float(Dwarf_Die *type);
bool type_is_integer(Dwarf_Die *type);
bool type_is_signed(Dwarf_Die *type);

/*
 * A text that is the same for functions and function types with the same signature, whichever file
 * or compiler they come from. Allocated.
 */
char *type_signature(Dwarf_Die *function);
/* The same for a typedef of a function, or of a pointer to one. NULL for any other. */
char *type_signature_of_typedef(Dwarf_Die *definition);
