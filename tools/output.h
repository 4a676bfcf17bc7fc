/* Outputs that are written whole or not at all. */
#pragma once

#include <stdio.h>

#include "rt/base.h"

/* A file in memory to write the output into. NULL after one line that says why. */
FILE *output_begin(const char *path);
/* Puts the draft at the path, gzipped if asked or if the path ends in .gz, and closes it. The path
 * "-" is standard output. `error` is one that the writer met, or 0. False after one line. */
bool output_finish(FILE *draft, const char *path, bool gzip, int error);
/* False if standard output has lost anything; after one line, unless its reader has gone. */
bool output_flush_stdout(void);
