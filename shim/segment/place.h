/*
 * Creates and names report files, for a process or for the tool that writes in its stead. Path
 * buffers hold PMS_PATH_MAX bytes. Failure is a negative errno.
 */
#pragma once

#include "segment/report.h"

/* What a report's name may be made of. */
struct pms_author {
	struct pms_report_owner owner;
	const char *program, *host, *rank;
};

struct pms_author pms_place_author(const struct pms_arena *arena);

/* Whose report is being placed, and where it should go. */
struct pms_place {
	struct pms_report_owner owner;
	/* Bounds on when the process, or the `pmshim run` above it, started, in ns since 1970. */
	uint64_t earliest_start, latest_start;
	bool has_pid;	      /* the template of `wanted` has %p */
	bool makes_directory; /* the directory has a placeholder, so nobody could make it before */
	char wanted[PMS_PATH_MAX];
};

/*
 * Fills `place` in from a parsed template. For a process outside `pmshim run`, the caller then sets
 * the bounds on its start.
 */
void pms_place_choose(struct pms_place *place, const char *form, const struct pms_author *author);

/* Whether `path` is a device or a pipe, which must be written to and not replaced. */
bool pms_place_is_stream(const char *path);
/* Returns 0 if a file could be created in the directory of `path`. */
int pms_place_check(const char *path);

/* Which directory a path leads into, and under which root. */
struct pms_place_view {
	uint64_t device, inode, root;
};

struct pms_place_view pms_place_view(const char *path);
/* Whether the path now leads somewhere else, as it may inside a sandbox. */
bool pms_place_has_moved(const char *path, const struct pms_place_view *before);

/* Creates the directory of `path`, and those above it. */
int pms_place_make_directory(const char *path);

/*
 * Creates a hidden file beside the wanted path, without following links. Stores its name in
 * `temporary`, and returns its descriptor. It replaces one that the owner left when it was killed.
 */
int pms_place_create_temporary(const struct pms_place *place, char *temporary);
/* Sets the file's modification time precisely. The kernel's own timestamp lags by milliseconds. */
void pms_place_stamp(int fd);

/* Whether a file exists at `path` that predates the owner's start. */
bool pms_place_is_older(const struct pms_place *place, const char *path);
/*
 * Renames `temporary` to the wanted path. If that has %p, a file that is there is given a number.
 * Otherwise a file from an earlier run is renamed to .old, and a newer one stays while ours gets a
 * number. On success, `chosen` has the final name.
 */
int pms_place_publish(const struct pms_place *place, const char *temporary, char *chosen);
/*
 * Renames `temporary` over the owner's earlier report, which was published as `chosen`. A process
 * with the same pid may have moved it since, and then `chosen` is brought up to date.
 */
int pms_place_republish(const struct pms_place *place, const char *temporary, char *chosen);
