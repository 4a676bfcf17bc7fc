/* The files that settings name, and those that are compiled in. Context: setup. */
#pragma once

#include "rt/pool.h"
#include "rt/text.h"

/* A file of shim/bundles or shim/presets. A table ends with a NULL name. */
struct pms_built_in {
	const char *name, *text;
};

extern PMS_HIDDEN const struct pms_built_in pms_built_in_bundles[], pms_built_in_presets[];

/* Looks a name up, ignoring letter case. NULL if it is not in the table. */
const struct pms_built_in *pms_built_in_find(const struct pms_built_in *table, const char *name);

/*
 * Reads a regular file of at most `max_size` bytes, and converts it to UTF-8 with no byte-order
 * mark. On failure, returns NULL and appends a message for the user to `problem`.
 */
char *pms_files_read_text(const char *path, size_t max_size, struct pms_pool *pool,
			  struct pms_text *problem);
/*
 * Returns the next line of *rest, without its comment or its LF, CRLF or CR. Moves *rest past the
 * line, or to NULL after the last one.
 */
char *pms_files_cut_line(char **rest);

/* Visits each name that does not begin with a dot. Returns 0 or a negative errno. */
int pms_files_list(const char *directory, void (*visit)(void *context, const char *name),
		   void *context);
