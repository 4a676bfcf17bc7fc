/* What the doctor learns by trying. Whatever could be fatal is tried in a child. */
#pragma once

#include "rt/base.h"

#define SELFTEST_ITERATIONS 5000

/* Each is 0 or a negative errno. */
struct selftest_opening {
	bool is_fatal; /* a filter kills for it */
	int software, in_kernel, hardware;
};

struct selftest_loop {
	bool faulted;
	/* Of SELFTEST_ITERATIONS turns. */
	struct selftest_count {
		const char *source; /* NULL when it is not counted */
		const char *reason; /* why not, or not in a better way */
		bool was_read;
		uint64_t count;
	} instructions, branches;
	bool user_reads;
	uint64_t read_ns; /* for one counter */
};

struct selftest_opening selftest_open_events(void);
struct selftest_loop selftest_count_loop(void);
/* Whether memory that was written may then be run. */
bool selftest_can_patch(void);
