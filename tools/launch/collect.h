/* Finds the reports of a run, and writes those of processes that were killed or confined. */
#pragma once

#include <glob.h>

#include "config/settings.h"
#include "launch/inbox.h"

struct collection {
	const struct pms_settings *settings;
	struct pms_parser *parser;
	int pid; /* of the command */
	struct inbox inbox;
};

/* Writes those that are missing, and removes the segments of the processes that have ended. */
void collect_reports(struct collection *run);
/* Leaves the paths of the run's reports at the front of `found`, and returns their number. */
size_t collect_paths(const struct collection *run, glob_t *found);
/* Adds the files that a parsed template could have named, whichever process wrote them. */
void collect_find(glob_t *found, const char *form);
/* Whether it is a report that is still being written. */
bool collect_is_temporary(const char *path);
