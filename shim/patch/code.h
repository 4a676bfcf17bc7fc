/* Memory for stubs, and whether the system allows new code at all. */
#pragma once

#include "elf/image.h"

struct pms_region {
	uint8_t *start;
	size_t size;
};

/* NULL if code can be written now, or else why not. The first refusal is also a warning. */
const char *pms_code_forbidden(void);

/*
 * Maps writable memory within a direct jump of a loaded module: of all of it, or of its start if it
 * is huge. False, with nothing mapped, if there is no such room.
 */
bool pms_code_reserve(struct pms_region *region, const struct pms_image *image, size_t size);
/* Unmaps what lies past `used`, and makes the rest read-only and executable. False if refused. */
bool pms_code_seal(struct pms_region *region, size_t used);
void pms_code_release(struct pms_region *region);
