/* Writing code. No page is ever writable and executable at once. Context: setup. */
#pragma once

#include "arch/arch.h"
#include "elf/image.h"

struct pms_region {
	uint8_t *start;
	size_t size;
};

/* NULL if code can be written now, or else why not. The first refusal is also a warning. */
const char *pms_code_forbidden(void);

/* Writable memory that a loaded module can reach with a direct jump: all of it, unless it is huge.
 */
bool pms_code_reserve(struct pms_region *region, const struct pms_image *image, size_t size);
/* Gives back what lies past `used`, and makes the rest read-only and executable. */
bool pms_code_seal(struct pms_region *region, size_t used);
void pms_code_release(struct pms_region *region);

/*
 * Applies all of the patches or none. The module cannot run meanwhile, so no other thread may be
 * able to enter it.
 */
bool pms_code_patch(const struct pms_image *image, const struct pms_patch *patches, size_t count);
