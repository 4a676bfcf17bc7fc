/* Reads a JSON file, gzipped or not. */
#pragma once

#include <json-c/json.h>

/* NULL after one line that says why. */
struct json_object *json_file_read(const char *path);
