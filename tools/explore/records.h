/* What the kernel tells of the sampled threads, parsed from the records of a perf ring buffer. */
#pragma once

#include <linux/perf_event.h>

#include "explore/registers.h"
#include "rt/base.h"

/* What record_parse() expects the events to ask for, along with `sample_id_all`. */
#define RECORD_SAMPLE_TYPE                                                                         \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER |             \
	 PERF_SAMPLE_STACK_USER)

enum record_kind { RECORD_SAMPLE, RECORD_MAP, RECORD_NAME, RECORD_EXEC, RECORD_FORK, RECORD_EXIT };

struct mapped_range {
	uint64_t start, end, offset, inode;
};

struct perf_record {
	struct perf_record *prev, *next; /* utlist */
	enum record_kind kind;
	uint64_t time; /* CLOCK_MONOTONIC */
	int pid, tid;
	union {
		struct registers registers; /* SAMPLE */
		struct mapped_range range;  /* MAP, of executable memory */
		int parent_tid;		    /* FORK */
	};
	/* SAMPLE: the stack, from the stack pointer up. MAP: the path. NAME and EXEC: the name. */
	size_t size;
	char data[];
};

/* Allocated, or NULL for a record of another kind. Adds the records that were lost to *lost. */
struct perf_record *record_parse(const struct perf_event_header *header, uint64_t *lost);
