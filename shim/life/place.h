/*
 * Creates and names report files. Path buffers hold PMS_PATH_MAX bytes. Failure is a negative
 * errno.
 */
#pragma once

#include "rt/base.h"

/* Context: setup. Records when the process started, for pms_place_is_older(). */
void pms_place_init(void);

/* Whether `path` is a device or a pipe, which must be written to and not replaced. */
bool pms_place_is_stream(const char *path);
/* Returns 0 if a file could be created in the directory of `path`. */
int pms_place_check(const char *path);

/*
 * Creates a hidden file beside `path`, without following links. Stores its name in `temporary`, and
 * returns its descriptor.
 */
int pms_place_create_temporary(char *temporary, const char *path);
/* Sets the file's modification time precisely. The kernel's own timestamp lags by milliseconds. */
void pms_place_stamp(int fd);

/*
 * Whether a file exists at `path` that predates this process, or the `pmshim run` that started it.
 */
bool pms_place_is_older(const char *path);
/*
 * Renames `temporary` to `wanted`. If a file from an earlier run is there, it is renamed to .old.
 * If a newer file is there, it stays and ours gets a suffix. On success, `chosen` has the final
 * name.
 */
int pms_place_publish(const char *temporary, const char *wanted, char *chosen);
int pms_place_replace(const char *temporary, const char *path);
