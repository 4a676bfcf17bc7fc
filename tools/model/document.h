/*
 * A parsed JSON object, in less memory than its text. Its values lie in one array, eight bytes
 * each, in the order of the text: a container is followed by all that is in it. Names are numbered.
 */
#pragma once

#include "rt/base.h"

#define DOCUMENT_NO_MEMORY                                                                         \
	"there is not enough memory to read it; raise 'ulimit -v', or free some memory"

/* A count is an integer from 0 to 2^64 - 1. Any other number is JSON_OTHER, and so is null. */
enum json_kind { JSON_OTHER, JSON_BOOL, JSON_COUNT, JSON_TEXT, JSON_ARRAY, JSON_OBJECT };

struct json {
	uint64_t kind : 3;
	uint64_t is_apart : 1; /* the payload is an offset among the document's texts */
	uint64_t name : 20;    /* 0 in an array */
	uint64_t payload : 40; /* of a container: the number of values in it, at any depth */
};

struct document;

struct document *document_begin(void);
/* Parses the next piece of the text. Returns NULL, or the cause of an error and the next step. */
const char *document_feed(struct document *document, const char *text, size_t length);
/* False if the object has not ended. */
bool document_finish(struct document *document);
/* It may be NULL. */
void document_free(struct document *document);

const struct json *document_root(const struct document *document);
/* The number of a name, or 0 if no object has it. */
unsigned document_name(const struct document *document, const char *name);
const char *document_name_of(const struct document *document, const struct json *member);
/* These give 0 and "" for NULL, and for a value of another kind. */
uint64_t document_count(const struct document *document, const struct json *value);
const char *document_text(const struct document *document, const struct json *value);
/* json_member() by the name's text. */
const struct json *document_member(const struct document *document, const struct json *object,
				   const char *name);

static inline bool json_is(const struct json *value, enum json_kind kind)
{
	return value && value->kind == kind;
}

/* The value that follows this one and all that is in it. */
static inline const struct json *json_after(const struct json *value)
{
	return value + 1 + (value->kind >= JSON_ARRAY ? (size_t)value->payload : 0);
}

/* The container may be NULL. */
#define JSON_EACH(container, item)                                                                 \
	for (const struct json *item##_in = (container), *item = item##_in ? item##_in + 1 : NULL; \
	     item && item < json_after(item##_in); item = json_after(item))

/* The last member of that name; NULL if there is none, or if `object` is NULL or not an object. */
static inline const struct json *json_member(const struct json *object, unsigned name)
{
	const struct json *found = NULL;

	JSON_EACH(name ? object : NULL, member)
		found = member->name == name ? member : found;
	return found;
}

/* 0 for NULL. */
size_t json_length(const struct json *container);
