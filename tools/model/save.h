/* Writes a profile as one merged report, from which the loader makes the same profile. */
#pragma once

#include "model/profile.h"
#include "segment/json_out.h"

/* Returns 0 or -errno. */
int save_profile(struct profile *profile, int fd);
/* Its part for the traces of slow calls. */
void save_traces(struct pms_json *json, const struct profile *profile);
/* Ends a report whose closing brace has been left off. Returns 0 or -errno. */
int save_timeline_as_last_member(struct profile *timeline, int fd);
