/* What some processes did between two snapshots of each, as a profile. */
#pragma once

#include "model/profile.h"

struct json_object;

/* Two reports of one process. Without `before`, all of `after` counts. */
struct span {
	struct json_object *before, *after;
	uint64_t length_ns; /* becomes the duration of its process in the profile */
};

/* Start with zeros. */
struct interval {
	struct profile profile;
	struct thread *threads; /* until it is finished */
};

/* False, adding no calls, if `after` is damaged or does not follow from `before`. */
bool interval_add(struct interval *interval, const struct span *span);
/* Makes the profile whole. Events that measured no call in it go, and their metrics with them. */
void interval_finish(struct interval *interval);
/* Of a finished one. */
void interval_free(struct interval *interval);
