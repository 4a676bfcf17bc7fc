/* Finds files that hold the same calls: copies, snapshots of one process, and parts of a merge. */
#pragma once

#include "model/document.h"

struct input {
	char *path;
	bool is_regular; /* a regular file, which can be read again */
	bool is_left_out;
	size_t process_count;
};

struct claim;

struct overlaps {
	struct claim *claims;
	bool left_some_out;
};

/* If one input contains another, says so and sets `is_left_out` in the contained one. If two
 * overlap only in part, prints an error and returns false. `input` must outlive `overlaps`. */
bool overlaps_judge(struct overlaps *overlaps, struct input *input, const struct document *report);
void overlaps_free(struct overlaps *overlaps);
