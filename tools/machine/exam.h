/* What the doctor learns by trying. Whatever could be fatal is tried in a child. */
#pragma once

#include "rt/base.h"

#define EXAM_TURNS 5000

/* Each is 0 or a negative errno. */
struct exam_opening {
	bool is_fatal; /* a filter kills for it */
	int software, in_kernel, hardware;
};

struct exam_loop {
	bool faulted;
	/* Of EXAM_TURNS turns. */
	struct exam_count {
		const char *source; /* NULL when it is not counted */
		const char *reason; /* why not, or not in a better way */
		bool was_read;
		uint64_t count;
	} instructions, branches;
	bool user_reads;
	uint64_t read_ns; /* for one counter */
};

struct exam_opening exam_open_events(void);
struct exam_loop exam_count_loop(void);
/* Whether memory that was written may then be run. */
bool exam_can_patch(void);
