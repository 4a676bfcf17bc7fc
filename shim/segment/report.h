/* The one writer of report files. docs/report.schema.json describes what it writes. */
#pragma once

#include "segment/arena.h"

#define PMS_REPORT_FORMAT "pmshim"
#define PMS_REPORT_VERSION 1

struct pms_text;

/* All zeros for a process's own report. */
struct pms_report_manner {
	const struct pms_header *header; /* in place of the arena's */
	bool resets;			 /* what has been written is left out of later reports */
	bool waits;	    /* for a row that is half-changed, because its thread runs on */
	bool is_posthumous; /* and so the totals of whole threads are out of date */
	/* Appends the name of a function, where the library has not yet looked it up. */
	bool (*name_address)(void *context, uint64_t address, struct pms_text *text);
	void *context;
};

/*
 * Context: signal, with signals blocked and 48 KiB of stack. Checks every offset, and tolerates
 * threads that are still counting. Returns 0 or -errno.
 */
int pms_report_write(const struct pms_arena *arena, int fd, const struct pms_report_manner *how);

/* Whose report a file is, from its first line. All zeros for any other file. */
struct pms_report_owner {
	uint64_t pid, run;
};

struct pms_report_owner pms_report_owner(const char *path);
