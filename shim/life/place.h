/* Names in the file system for a report. Paths hold PMS_PATH_MAX bytes; failure is -errno. */
#pragma once

#include "rt/base.h"

/* Context: setup. Learns when the process began, to tell older files from newer. */
void pms_place_init(void);

/* A device or a pipe, which is written to rather than replaced. */
bool pms_place_is_stream(const char *path);
/* Whether a file could be made in the directory of `path`. */
int pms_place_check(const char *path);

/* A new, hidden file beside `path`. No link is followed. Returns its descriptor. */
int pms_place_create_temporary(char *temporary, const char *path);
/* Sets the file's time from the precise clock: the kernel's own stamp is some ms behind. */
void pms_place_stamp(int fd);

/* Whether a file is there from before the process, or the `pmshim run` that it is part of. */
bool pms_place_is_older(const char *path);
/*
 * Renames `temporary` to `wanted`. An older file there moves to .old; a newer one stays, and ours
 * gets a suffix. `chosen` is set on success.
 */
int pms_place_publish(const char *temporary, const char *wanted, char *chosen);
int pms_place_replace(const char *temporary, const char *path);
