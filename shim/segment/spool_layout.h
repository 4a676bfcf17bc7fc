/*
 * The spool is a file in /dev/shm that `pmshim run` creates. A process with no segment and no way
 * to write a file, such as one that was forked inside a sandbox, copies its report there, and the
 * tool gives it its name. It is an array of pages, of which the first is the head.
 */
#pragma once

#include "segment/name.h"

/* The number is that of the run. */
#define PMS_SPOOL_PATH PMS_SEGMENT_DIRECTORY "/pmshim-spool.%lx"
#define PMS_SPOOL_SIZE (64 * PMS_MIB)
#define PMS_SPOOL_PAGE 4096
/* The tool allocates the first pages, for processes that cannot safely allocate one. */
#define PMS_SPOOL_READY_PAGES 64

struct pms_spool_head {
	/* How many of those, and of the rest, have been asked for. Either may pass its end. */
	uint32_t ready_taken, others_taken;
	uint32_t unmeasured; /* children that made hooked calls, but could get no arena */
	uint32_t refused;    /* reports for which there was no room */
	uint32_t is_closed;  /* the tool has read it */
};

/* What a report's first page holds. The others hold its text, in order. */
struct pms_spool_label {
	uint64_t pid, origin_ns;
	char program[256], host[72], rank[24];
	uint8_t is_not_the_first; /* the process may have written a report before */
};

struct pms_spool_page {
	uint32_t first; /* the index of its report's first page; stored last */
	uint32_t length;
	uint32_t last; /* in a first page, once the report is whole: the index of its last */
	union {
		struct pms_spool_label label;
		char text[PMS_SPOOL_PAGE - 16];
	};
};

_Static_assert(sizeof(struct pms_spool_page) == PMS_SPOOL_PAGE, "the pages tile the file");
