/* The files that settings name, and those that are compiled in. Context: setup. */
#pragma once

#include "rt/pool.h"
#include "rt/text.h"

/* A file of shim/bundles or shim/presets. A table ends with a NULL name. */
struct pms_built_in {
	const char *name, *text;
};

extern PMS_HIDDEN const struct pms_built_in pms_built_in_bundles[], pms_built_in_presets[];

/* In any letter case. NULL if there is none. */
const struct pms_built_in *pms_built_in_find(const struct pms_built_in *table, const char *name);

/*
 * The text of a regular file of at most `most` bytes, as UTF-8 with no byte-order mark. NULL with
 * the cause and the next step in `problem`.
 */
char *pms_files_read_text(const char *path, size_t most, struct pms_pool *pool,
			  struct pms_text *problem);
/* Cuts off a line that ends in LF, CRLF or CR, without its comment. *rest is NULL after the last.
 */
char *pms_files_cut_line(char **rest);

/* Visits each name that does not begin with a dot. Returns 0 or a negative errno. */
int pms_files_list(const char *directory, void (*visit)(void *context, const char *name),
		   void *context);
