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

/* Whether any hooked call has been made. */
bool pms_report_has_calls(const struct pms_arena *arena);

/* The process and run that wrote a report, from its first lines. All zeros for any other file. */
struct pms_report_owner {
	uint64_t pid, run, origin_ns, parent;
};

/* Pids repeat, and so a process is told by its start too. */
static inline bool pms_report_same_owner(struct pms_report_owner a, struct pms_report_owner b)
{
	return a.pid == b.pid && a.origin_ns == b.origin_ns;
}

struct pms_report_owner pms_report_owner(const char *path);
