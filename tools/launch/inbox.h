/* The tool's side of a run's spool: see segment/spool_layout.h. Nothing in it is trusted. */
#pragma once

#include "segment/spool_layout.h"

struct inbox {
	char *path; /* NULL if there is no spool, as when /dev/shm is full */
	int fd;
	uint32_t page_count;
};

/* A whole report in the spool. The strings of its label end in NUL. */
struct inbox_report {
	const struct inbox *inbox;
	struct pms_spool_label label;
	uint32_t first, last;
};

void inbox_create(struct inbox *inbox, uint64_t run);
/* Calls `take` for each report, from the earliest, and removes the spool. */
void inbox_empty(struct inbox *inbox, void (*take)(const struct inbox_report *, const void *),
		 const void *context);
/* Returns false if it could not all be written. */
bool inbox_copy(const struct inbox_report *report, int fd);
