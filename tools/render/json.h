/* Builds JSON for scripts. What was not measured is null. */
#pragma once

#include <json-c/json.h>
#include <stdio.h>

#include "rt/base.h"

/* With a NULL key, `to` is an array. These two return what they added. */
struct json_object *add_object(struct json_object *to, const char *key);
struct json_object *add_array(struct json_object *to, const char *key);
/* NULL and NAN give null. */
void add_text(struct json_object *to, const char *key, const char *text);
void add_number(struct json_object *to, const char *key, double number);
void add_integer(struct json_object *to, const char *key, bool is_known, uint64_t count);
void add_bool(struct json_object *to, const char *key, bool value);
/* Frees the value. */
void print_json(FILE *out, struct json_object *value);
