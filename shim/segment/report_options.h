/* The options of the report writer. */
#pragma once

#include "segment/records.h"

struct pms_text;

/* All are zero when a process writes its own report. */
struct pms_report_options {
	const struct pms_header *header; /* if not NULL, used instead of the arena's header */
	bool resets;			 /* later reports count from this one */
	bool waits;			 /* the threads are running: wait for a row in mid-update */
	bool is_posthumous;		 /* the process is dead: omit its stale thread totals */
	uint64_t clock; /* a reading of the process's clock, to give the age of open calls */
	/* Appends the name of the function at an address that the library has not resolved. */
	bool (*name_address)(void *context, uint64_t address, struct pms_text *text);
	void *context;
	/* If not NULL, takes the text in place of the descriptor. It returns 0 or -errno. */
	int (*sink)(const char *text, size_t length);
};
