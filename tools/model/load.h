/* Adds report files to a profile. */
#pragma once

#include "model/profile.h"

/* False after one line that says why. The profile may then hold part of the file. */
bool load_report(struct profile *profile, const char *path);
/* Each path is a report, or a directory of *.json and *.json.gz. Stops at the first bad one. */
bool load_paths(struct profile *profile, char **paths, size_t count);
