/* Writes an output file completely or not at all, by way of a draft in memory. */
#pragma once

#include <stdio.h>

#include "rt/base.h"

/* Opens the draft. Returns NULL after printing an error. */
FILE *output_begin(const char *path);
/* Copies the draft to the path, gzipped if asked or if the path ends in .gz, and closes it. The
 * path "-" is standard output. `error` is an errno that the writer met, or 0. Returns false after
 * printing an error. */
bool output_finish(FILE *draft, const char *path, bool gzip, int error);
/* Renames a plain file at the path to PATH.old, so that no report overwrites another. */
void output_move_aside(const char *path);
/* The text of a file that is to be amended, unpacked if it is gzipped. Allocated; or NULL, with
 * errno set. */
char *output_read_back(const char *path);
/* Appends all of one file to another. */
bool output_copy(int from, int to);
/* Returns false if any write to standard output failed. Prints an error, unless the pipe was
 * closed. */
bool output_flush_stdout(void);
