#include "model/loader.h"

#include <stdio.h>

#include "rt/text.h"
#include "tool.h"

void reject(struct loader *loader, const char *field)
{
	if (!loader->bad_field)
		loader->bad_field = field;
}

const struct json *member(struct loader *loader, const struct json *object, const char *key)
{
	size_t at = pms_hash((uintptr_t)key) % LOADER_NAMES;

	while (loader->names[at].text != key && loader->names[at].text)
		at = (at + 1) % LOADER_NAMES;
	if (!loader->names[at].text) {
		loader->names[at].text = key;
		loader->names[at].number = document_name(loader->document, key);
	}
	return json_member(object, loader->names[at].number);
}

const struct json *get_optional(struct loader *loader, const struct json *object, const char *key,
				enum json_kind kind)
{
	const struct json *value = member(loader, object, key);

	if (!value || json_is(value, kind))
		return value;
	reject(loader, key);
	return NULL;
}

const struct json *get(struct loader *loader, const struct json *object, const char *key,
		       enum json_kind kind)
{
	const struct json *value = get_optional(loader, object, key, kind);

	if (!value)
		reject(loader, key);
	return value;
}

uint64_t as_count(struct loader *loader, const struct json *value, const char *field)
{
	if (!json_is(value, JSON_COUNT))
		reject(loader, field);
	return document_count(loader->document, value);
}

static bool is_ascii(const char *text)
{
	while (*text && (unsigned char)*text < 0x80)
		text++;
	return !*text;
}

const char *valid_text(struct profile *profile, const char *text)
{
	const char *kept;
	char *valid;

	if (is_ascii(text))
		return profile_text(profile, text);
	valid = checked(malloc(strlen("\\xNN") * strlen(text) + 1));
	for (char *to = valid; *text;) {
		size_t length = (unsigned char)*text < 0x80 ? 1 : pms_utf8_length(text);

		to += length ? sprintf(to, "%.*s", (int)length, text)
			     : sprintf(to, "\\x%02x", (unsigned char)*text);
		text += PMS_MAX(length, 1);
	}
	kept = profile_text(profile, valid);
	free(valid);
	return kept;
}

const char *as_text(struct loader *loader, const struct json *value, const char *field)
{
	if (!json_is(value, JSON_TEXT))
		reject(loader, field);
	return valid_text(loader->profile, document_text(loader->document, value));
}

uint64_t get_count(struct loader *loader, const struct json *object, const char *key)
{
	return as_count(loader, member(loader, object, key), key);
}

const char *get_text(struct loader *loader, const struct json *object, const char *key)
{
	return as_text(loader, member(loader, object, key), key);
}

bool get_bool(struct loader *loader, const struct json *object, const char *key)
{
	const struct json *value = get(loader, object, key, JSON_BOOL);

	return value && value->payload;
}

struct process *get_process(struct loader *loader, const struct json *object, const char *key)
{
	uint64_t index = loader->is_merged ? get_count(loader, object, key) : 0;

	if (index < loader->process_count)
		return loader->processes[index];
	reject(loader, key);
	return NULL;
}

struct callee *get_callee(struct loader *loader, const struct json *object)
{
	uint64_t hook = get_count(loader, object, "hook");
	const struct json *given = get_optional(loader, object, "key", JSON_TEXT);
	const char *key = given ? document_text(loader->document, given) : NULL;
	struct callee *callee;

	if (hook >= loader->hook_count) {
		reject(loader, "hook");
		return NULL;
	}
	/* The callee keeps its key within its name, so there is no need to intern it. */
	if (key && !is_ascii(key))
		key = valid_text(loader->profile, key);
	callee = profile_callee(loader->profile, loader->hooks[hook], key);
	callee->is_cut |= member(loader, object, "cut") && get_bool(loader, object, "cut");
	return callee;
}

void get_values(struct loader *loader, const struct json *object, uint64_t *values)
{
	const struct json *events = get(loader, object, "events", JSON_OBJECT);

	for (size_t i = 0; i < loader->profile->event_count; i++) {
		const char *name = loader->profile->events[i].name;

		values[i] =
			member(loader, events, name) ? get_count(loader, events, name) : NOT_READ;
	}
}
