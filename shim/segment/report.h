/* The one writer of report files. docs/report.schema.json describes what it writes. */
#pragma once

#include "segment/arena.h"

#define PMS_REPORT_FORMAT "pmshim"
#define PMS_REPORT_VERSION 1

struct pms_text;

/* Options of the writer. They are all zero when a process writes its own report. */
struct pms_report_manner {
	const struct pms_header *header; /* if not NULL, used instead of the arena's header */
	bool resets;			 /* later reports count from this one */
	bool waits;			 /* the threads are running: wait for a row in mid-update */
	bool is_posthumous;		 /* the process is dead: omit its stale thread totals */
	/* Appends the name of the function at an address that the library has not resolved. */
	bool (*name_address)(void *context, uint64_t address, struct pms_text *text);
	void *context;
};

/*
 * Context: signal, with signals blocked and 48 KiB of stack. Checks every offset, and tolerates
 * threads that are still counting. Returns 0 or -errno.
 */
int pms_report_write(const struct pms_arena *arena, int fd, const struct pms_report_manner *how);

/* The process and run that wrote a report, from its first line. All zeros for any other file. */
struct pms_report_owner {
	uint64_t pid, run;
};

struct pms_report_owner pms_report_owner(const char *path);
