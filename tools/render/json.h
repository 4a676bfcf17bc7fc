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
/* Exactly `thousandths` / 1000, however many digits that takes. */
void add_thousandths(struct json_object *to, const char *key, uint64_t thousandths);
void add_integer(struct json_object *to, const char *key, bool is_known, uint64_t count);
void add_bool(struct json_object *to, const char *key, bool value);
/* Frees the value. */
void print_json(FILE *out, struct json_object *value);

/* Prints an object whose last member is an array that may be too large to hold in memory. */
struct json_stream {
	FILE *out;
	bool has_any;
};

/* `head` has the other members, of which there must be one. These two free the value. */
struct json_stream json_stream_begin(FILE *out, struct json_object *head, const char *key);
void json_stream_add(struct json_stream *stream, struct json_object *element);
void json_stream_end(const struct json_stream *stream);
