#include "model/document.h"

#include <yajl/yajl_parse.h>

#include "model/hash.h"
#include "tool.h"

#define MOST_DEPTH 32
#define MOST_NAMES ((1 << 20) - 1)
#define PAYLOAD_LIMIT (1ULL << 40)
/* yajl scans a token again with each piece of text that it spans, so a long one is slow. Its buffer
 * doubles, and passes this size once a token has 2 MiB. */
#define MOST_BUFFER (2 * PMS_MIB)

struct name {
	UT_hash_handle hh;
	struct name *successor; /* the name that came next last time, and most likely will again */
	unsigned number;
	char text[];
};

struct buffer {
	char *bytes;
	size_t used, size;
};

struct document {
	struct buffer values, texts, names_by_number;
	struct name *names;

	/* While it is being parsed. */
	yajl_handle parser;
	struct name *last_name;
	unsigned next_name;
	size_t open[MOST_DEPTH], depth; /* the indexes of the containers that have not ended */
	const char *problem;
};

/* NULL without memory. */
static void *extend(struct document *document, struct buffer *buffer, size_t more)
{
	if (pms_unlikely(more > buffer->size - buffer->used)) {
		size_t size = buffer->size + buffer->size / 2 + more + 16 * PMS_KIB;
		char *bytes = realloc(buffer->bytes, size);

		if (!bytes) {
			document->problem = DOCUMENT_NO_MEMORY;
			return NULL;
		}
		buffer->bytes = bytes;
		buffer->size = size;
	}
	buffer->used += more;
	return buffer->bytes + buffer->used - more;
}

static size_t value_count(const struct document *document)
{
	return document->values.used / sizeof(struct json);
}

/* This and the parser's callbacks return 0 to stop it. */
static inline int add_value(struct document *document, enum json_kind kind, bool is_apart,
			    uint64_t payload)
{
	struct json *value = extend(document, &document->values, sizeof(*value));

	if (value)
		*value = (struct json){kind, is_apart, document->next_name, payload};
	document->next_name = 0;
	return value != NULL;
}

static int add_apart(struct document *document, enum json_kind kind, const void *bytes,
		     size_t length)
{
	size_t offset = document->texts.used;
	char *copy = extend(document, &document->texts, length + 1);

	if (!copy)
		return 0;
	memcpy(copy, bytes, length);
	copy[length] = '\0';
	return add_value(document, kind, true, offset);
}

static int on_null(void *document)
{
	return add_value(document, JSON_OTHER, false, 0);
}

static int on_bool(void *document, int value)
{
	return add_value(document, JSON_BOOL, false, value != 0);
}

static int on_number(void *document, const char *digits, size_t length)
{
	uint64_t count = 0;

	for (size_t i = 0; i < length; i++) {
		unsigned digit = (unsigned char)digits[i] - '0';

		if (digit > 9 || (count >= UINT64_MAX / 10 && count > (UINT64_MAX - digit) / 10))
			return on_null(document);
		count = count * 10 + digit;
	}
	if (count < PAYLOAD_LIMIT)
		return add_value(document, JSON_COUNT, false, count);
	return add_apart(document, JSON_COUNT, &count, sizeof(count));
}

static int on_text(void *document, const unsigned char *text, size_t length)
{
	return add_apart(document, JSON_TEXT, text, length);
}

static struct name *add_name(struct document *document, const unsigned char *text, size_t length)
{
	struct name **place, *name;

	if (HASH_COUNT(document->names) == MOST_NAMES) {
		document->problem =
			"it has over a million names of fields, so it is not a report; give a pmshim.*.json file";
		return NULL;
	}
	place = extend(document, &document->names_by_number, sizeof(void *));
	if (!place)
		return NULL;
	*place = name = checked(calloc(1, sizeof(*name) + length + 1));
	name->number = HASH_COUNT(document->names) + 1;
	memcpy(name->text, text, length);
	HASH_ADD_KEYPTR(hh, document->names, name->text, length, name);
	return name;
}

static int on_name(void *context, const unsigned char *text, size_t length)
{
	struct document *document = context;
	struct name *name = document->last_name ? document->last_name->successor : NULL;

	if (!name || name->hh.keylen != length || memcmp(name->text, text, length) != 0) {
		HASH_FIND(hh, document->names, text, length, name);
		name = name ? name : add_name(document, text, length);
		if (!name)
			return 0;
		if (document->last_name)
			document->last_name->successor = name;
	}
	document->last_name = name;
	document->next_name = name->number;
	return 1;
}

static int open_container(struct document *document, enum json_kind kind)
{
	if (document->depth == MOST_DEPTH) {
		document->problem =
			"it is nested more than 32 deep, so it is not a report; give a pmshim.*.json file";
		return 0;
	}
	document->open[document->depth++] = value_count(document);
	return add_value(document, kind, false, 0);
}

static int on_object(void *document)
{
	return open_container(document, JSON_OBJECT);
}

static int on_array(void *document)
{
	return open_container(document, JSON_ARRAY);
}

static int on_end(void *context)
{
	struct document *document = context;
	size_t index = document->open[--document->depth];

	((struct json *)document->values.bytes)[index].payload = value_count(document) - index - 1;
	return 1;
}

/* yajl does not check for failure. */
static void *allocate(MAYBE_UNUSED void *document, size_t size)
{
	return checked(malloc(size));
}

static void *reallocate(void *document, void *memory, size_t size)
{
	if (size > MOST_BUFFER)
		((struct document *)document)->problem =
			"it has a text of over 2 MiB, so it is not a report; give a pmshim.*.json file";
	return checked(realloc(memory, size));
}

static void release(MAYBE_UNUSED void *document, void *memory)
{
	free(memory);
}

struct document *document_begin(void)
{
	static const yajl_callbacks callbacks = {
		.yajl_null = on_null,
		.yajl_boolean = on_bool,
		.yajl_number = on_number,
		.yajl_string = on_text,
		.yajl_start_map = on_object,
		.yajl_map_key = on_name,
		.yajl_end_map = on_end,
		.yajl_start_array = on_array,
		.yajl_end_array = on_end,
	};
	struct document *document = checked(calloc(1, sizeof(*document)));

	document->parser = yajl_alloc(
		&callbacks, &(yajl_alloc_funcs){allocate, reallocate, release, document}, document);
	/* The loader escapes what is not UTF-8. */
	yajl_config(document->parser, yajl_dont_validate_strings, 1);
	return document;
}

static bool has_ended(const struct document *document)
{
	return value_count(document) && !document->depth;
}

const char *document_feed(struct document *document, const char *text, size_t length)
{
	if (yajl_parse(document->parser, (const unsigned char *)text, length) == yajl_status_ok ||
	    document->problem)
		return document->problem;
	return has_ended(document)
		       ? "more follows the end of the report; keep each report in a file of its own"
		       : "its JSON is damaged; copy it again, or repeat the run";
}

bool document_finish(struct document *document)
{
	return has_ended(document) && yajl_complete_parse(document->parser) == yajl_status_ok;
}

void document_free(struct document *document)
{
	if (!document)
		return;
	yajl_free(document->parser);
	FREE_TABLE(document->names, (void)0);
	free(document->values.bytes);
	free(document->texts.bytes);
	free(document->names_by_number.bytes);
	free(document);
}

const struct json *document_root(const struct document *document)
{
	return document ? (const struct json *)document->values.bytes : NULL;
}

unsigned document_name(const struct document *document, const char *name)
{
	const struct name *found;

	HASH_FIND_STR(document->names, name, found);
	return found ? found->number : 0;
}

const char *document_name_of(const struct document *document, const struct json *member)
{
	return ((struct name **)document->names_by_number.bytes)[member->name - 1]->text;
}

uint64_t document_count(const struct document *document, const struct json *value)
{
	uint64_t count = json_is(value, JSON_COUNT) ? value->payload : 0;

	if (json_is(value, JSON_COUNT) && value->is_apart)
		memcpy(&count, document->texts.bytes + count, sizeof(count));
	return count;
}

const char *document_text(const struct document *document, const struct json *value)
{
	return json_is(value, JSON_TEXT) ? document->texts.bytes + value->payload : "";
}

const struct json *document_member(const struct document *document, const struct json *object,
				   const char *name)
{
	return object ? json_member(object, document_name(document, name)) : NULL;
}

size_t json_length(const struct json *container)
{
	size_t length = 0;

	JSON_EACH(container, item)
		length++;
	return length;
}
