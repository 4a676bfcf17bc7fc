/* Finds where functions were written, from the debug information on this machine. */
#pragma once

#include "model/profile.h"

struct source {
	const char *file; /* NULL when it is not known */
	int line;
};

/* Start with all zeros. */
struct sources {
	struct debug_file *files;
	struct known_source *known;
};

/* Only a file with the build id in the report is believed. The result lasts as `sources` does. */
struct source source_of(struct sources *sources, const struct function *function);
void sources_free(struct sources *sources);
