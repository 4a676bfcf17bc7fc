/* Finds each function's source file and line, from the debug information on this machine. */
#pragma once

#include "model/profile.h"

struct source {
	const char *file; /* NULL when it is not known */
	int line;
};

/* A cache of open files and results. Initialise it with zeros. */
struct sources {
	struct debug_file *files;
	struct known_source *known;
};

/* Uses a file only if its build id matches the report's. The result is valid as long as
 * `sources`. */
struct source source_of(struct sources *sources, const struct function *function);
void sources_free(struct sources *sources);
