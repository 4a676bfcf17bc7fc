/* The one writer of report files. docs/report.schema.json describes what it writes. */
#pragma once

#include "segment/arena.h"
#include "segment/report_options.h"

#define PMS_REPORT_FORMAT "pmshim"
#define PMS_REPORT_VERSION 1

/*
 * Context: signal, with signals blocked and 48 KiB of stack. Checks every offset, and tolerates
 * threads that are still counting. Returns 0 or -errno.
 */
int pms_report_write(const struct pms_arena *arena, int fd, const struct pms_report_options *how);

/* The process and run that wrote a report, from its first line. All zeros for any other file. */
struct pms_report_owner {
	uint64_t pid, run;
};

struct pms_report_owner pms_report_owner(const char *path);
