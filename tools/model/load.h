/* Adds reports to a profile. On failure each function prints an error and returns false, and the
 * profile may then hold part of a file. */
#pragma once

#include "model/profile.h"

struct document;

/* Each path is a report, or a directory of *.json and *.json.gz. Stops at the first bad one. What
 * is given twice is counted once, with a line that says so. The profile must be empty. */
bool load_paths(struct profile *profile, char **paths, size_t count);
/* Reads from the descriptor's offset to its end, and leaves it open. `name` is for messages. */
bool load_descriptor(struct profile *profile, int fd, const char *name);
bool load_json(struct profile *profile, const struct document *document, const char *name);
/* Calls `visit` for each file that load_paths() would read, until it returns false. */
bool visit_paths(char **paths, size_t count, bool (*visit)(void *context, const char *path),
		 void *context);
/* The intervals that the reports hold, or else those between them. Allocated, or NULL. */
struct profile *load_timeline(char **paths, size_t count);
