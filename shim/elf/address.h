/* Names a function by its address, in the same words for the library and the tool. */
#pragma once

#include "elf/symbols.h"
#include "rt/text.h"

/* Appends its symbol, or else the module and the offset. `object` may have no files. */
void pms_address_describe(struct pms_text *text, struct pms_object *object, const char *module,
			  uint64_t address);
/* Appends the build id in hexadecimal, if there is one. */
void pms_address_build_id(struct pms_text *text, const struct pms_image *image);
