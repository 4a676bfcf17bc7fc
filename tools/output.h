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
/* Returns false if any write to standard output failed. Prints an error, unless the pipe was
 * closed. */
bool output_flush_stdout(void);
