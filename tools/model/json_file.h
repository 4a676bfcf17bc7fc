/* Reads a JSON file, gzipped or not, into a document. */
#pragma once

#include "model/document.h"

/* Returns NULL after printing an error. */
struct document *json_file_read(const char *path);
/* The same from a descriptor, which stays open. */
struct document *json_file_read_open(int fd, const char *name);
/* Like json_file_read(), but prints nothing, so any thread may call it. */
struct document *json_file_try(const char *path);
