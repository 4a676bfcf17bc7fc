/* Finds and opens what processes keep in shared memory. Nothing in it is trusted. */
#pragma once

#include <sys/types.h>

#include "segment/arena.h"

struct segment {
	char *path;
	int pid;
	uint64_t start_ticks, created_ns;
	uid_t owner;
	uint64_t bytes; /* of memory */

	/* Once it is open */
	int fd;
	struct pms_arena arena;
	struct pms_header *header;
	uint64_t clock_rate; /* of its first report, which later ones keep so as to be subtracted */
};

struct segments {
	struct segment *items;
	size_t count;
};

/* Every segment that the user may open, unopened, by pid and then from the oldest. */
struct segments segments_list(void);
/*
 * Opens that of a running process, and with `children` those of its descendants. There is at least
 * one, or else a line that says why not, unless `quiet`.
 */
struct segments segments_of_process(int pid, bool children, bool quiet);
void segments_free(struct segments *segments);

bool segment_is_live(const struct segment *segment);
/* NULL, or the cause and the next step. */
const char *segment_open(struct segment *segment);
void segment_close(struct segment *segment);
/* Of an open one. To be freed. */
char *segment_program(const struct segment *segment);
/* False after one line. */
bool parse_pid(const char *command, const char *text, int *pid);
