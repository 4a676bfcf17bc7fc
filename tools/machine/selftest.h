/* The experiments of 'pmshim doctor'. Any that could kill the process runs in a child. */
#pragma once

#include "rt/base.h"

#define SELFTEST_ITERATIONS 5000

/* The results of perf_event_open for each kind of event: 0 or a negative errno. */
struct selftest_opening {
	bool is_fatal; /* a seccomp filter kills the caller */
	int software, in_kernel, hardware;
};

struct selftest_loop {
	bool faulted;
	/* What was counted over SELFTEST_ITERATIONS iterations of a known loop. */
	struct selftest_count {
		const char *source; /* NULL when it is not counted */
		const char *reason; /* why it is not counted, or not read more cheaply */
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
