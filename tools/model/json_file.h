/* Reads a JSON file, gzipped or not. */
#pragma once

#include <json-c/json.h>

/* Returns NULL after printing an error. */
struct json_object *json_file_read(const char *path);
/* The same from a descriptor, which stays open. */
struct json_object *json_file_read_open(int fd, const char *name);
/* Like json_file_read(), but prints nothing, so any thread may call it. */
struct json_object *json_file_try(const char *path);
