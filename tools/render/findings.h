/* A few plain sentences on what the numbers support, each with its evidence. */
#pragma once

#include "model/profile.h"

/* Calls `say` with each, which it must free. */
void find_findings(const struct profile *profile, bool raw, void (*say)(void *context, char *text),
		   void *context);
