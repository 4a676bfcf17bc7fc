/* Findings: sentences about what stands out in a profile, each with its evidence. */
#pragma once

#include "model/rollup.h"

/* Calls `say` with each finding, and `say` must free the text. They are about the whole
 * profile of `shown`, whatever its query. */
void find_findings(const struct rollup *shown, void (*say)(void *context, char *text),
		   void *context);
