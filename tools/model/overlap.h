/* Finds files that hold the same calls: copies, snapshots of one process, and parts of a merge. */
#pragma once

#include <json-c/json.h>

#include "rt/base.h"

struct input {
	char *path;
	bool is_regular; /* so it can be read again */
	bool is_left_out;
	size_t process_count;
};

struct claim;

struct overlaps {
	struct claim *claims;
	bool left_some_out;
};

/* Sets `is_left_out` in whichever input is part of another, with a line that says so. False, with a
 * line too, if each of two has calls that the other lacks. The input must outlive `overlaps`. */
bool overlaps_judge(struct overlaps *overlaps, struct input *input, struct json_object *report);
void overlaps_free(struct overlaps *overlaps);
