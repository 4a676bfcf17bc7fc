/* Reads a JSON file, gzipped or not. */
#pragma once

#include <json-c/json.h>

/* Leaves the descriptor open. NULL after one line that begins with the name and says why. */
struct json_object *json_file_read(int fd, const char *name);
