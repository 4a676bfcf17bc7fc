/*
 * Names the function at an address. The library and the tool both use this, so that their names
 * agree.
 */
#pragma once

#include "elf/symbols.h"
#include "rt/text.h"

/*
 * Appends the symbol at the address, or around it in code without unwind tables, or else the module
 * and the offset. The files of `object` need not be open.
 */
void pms_address_describe(struct pms_text *text, struct pms_object *object, const char *module,
			  uint64_t address);
/* Appends the build id in hexadecimal, if there is one. */
void pms_address_build_id(struct pms_text *text, const struct pms_image *image);
