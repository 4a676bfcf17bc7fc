/* Findings: sentences about what stands out in a profile, each with its evidence. */
#pragma once

#include "model/profile.h"

/* Calls `say` with each finding, and `say` must free the text. */
void find_findings(const struct profile *profile, bool raw, void (*say)(void *context, char *text),
		   void *context);
