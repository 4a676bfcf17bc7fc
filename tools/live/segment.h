/* Finds and opens segments: the shared memory in which each profiled process keeps its figures. The
 * process can write to it at any time, so nothing in it is trusted. */
#pragma once

#include <sys/types.h>

#include "segment/arena.h"

struct segment {
	char *path;
	int pid;
	uint64_t start_ticks, created_ns;
	uid_t owner;
	uint64_t bytes; /* of memory */

	/* Set by segment_open(). */
	int fd;
	struct pms_arena arena;
	struct pms_header *header;
	uint64_t clock_rate; /* fixed by the first snapshot, so that later ones can be subtracted */
};

struct segments {
	struct segment *items;
	size_t count;
	size_t unmapped; /* how many more were left out for lack of memory */
};

/* Every segment that the user may open, unopened, by pid and then from the oldest. */
struct segments segments_list(void);
/* The same in another directory, such as a container's. */
struct segments segments_list_in(const char *directory);
/* Opens the segment of a running process, and with `children` those of its descendants. If there is
 * none, prints why, unless `quiet`. */
struct segments segments_of_process(int pid, bool children, bool quiet);
void segments_free(struct segments *segments);

bool segment_is_live(const struct segment *segment);
/* Returns NULL on success, or else the cause and the next step. */
const char *segment_open(struct segment *segment);
void segment_close(struct segment *segment);
/* The name of the program, from an open segment. Allocated. */
char *segment_program(const struct segment *segment);
/* Parses a command's PID operand. Returns false after printing an error. */
bool parse_pid(const char *command, const char *text, int *pid);
