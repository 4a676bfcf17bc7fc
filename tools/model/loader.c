#include "model/loader.h"

#include <stdio.h>

#include "rt/text.h"
#include "tool.h"

void reject(struct loader *loader, const char *field)
{
	if (!loader->bad_field)
		loader->bad_field = field;
}

bool has(struct json_object *object, const char *key)
{
	return json_object_object_get_ex(object, key, NULL);
}

struct json_object *get_optional(struct loader *loader, struct json_object *object, const char *key,
				 enum json_type type)
{
	struct json_object *value = NULL;

	if (!json_object_object_get_ex(object, key, &value) || json_object_is_type(value, type))
		return value;
	reject(loader, key);
	return NULL;
}

struct json_object *get(struct loader *loader, struct json_object *object, const char *key,
			enum json_type type)
{
	struct json_object *value = get_optional(loader, object, key, type);

	if (!value)
		reject(loader, key);
	return value;
}

uint64_t as_count(struct loader *loader, struct json_object *value, const char *field)
{
	if (json_object_is_type(value, json_type_int) && json_object_get_int64(value) >= 0)
		return json_object_get_uint64(value);
	reject(loader, field);
	return 0;
}

const char *valid_text(struct profile *profile, const char *text)
{
	const char *at = text;
	char *valid;

	while (*at && (unsigned char)*at < 0x80)
		at++;
	if (!*at)
		return profile_text(profile, text);
	valid = checked(malloc(strlen("\\xNN") * strlen(text) + 1));
	for (char *to = valid; *text;) {
		size_t length = (unsigned char)*text < 0x80 ? 1 : pms_utf8_length(text);

		to += length ? sprintf(to, "%.*s", (int)length, text)
			     : sprintf(to, "\\x%02x", (unsigned char)*text);
		text += PMS_MAX(length, 1);
	}
	at = profile_text(profile, valid);
	free(valid);
	return at;
}

const char *as_text(struct loader *loader, struct json_object *value, const char *field)
{
	bool is_text = json_object_is_type(value, json_type_string);

	if (!is_text)
		reject(loader, field);
	return valid_text(loader->profile, is_text ? json_object_get_string(value) : "");
}

uint64_t get_count(struct loader *loader, struct json_object *object, const char *key)
{
	return as_count(loader, json_object_object_get(object, key), key);
}

const char *get_text(struct loader *loader, struct json_object *object, const char *key)
{
	return as_text(loader, json_object_object_get(object, key), key);
}

bool get_bool(struct loader *loader, struct json_object *object, const char *key)
{
	return json_object_get_boolean(get(loader, object, key, json_type_boolean));
}

const struct process *get_process(struct loader *loader, struct json_object *object,
				  const char *key)
{
	uint64_t index = loader->is_merged ? get_count(loader, object, key) : 0;

	if (index < loader->process_count)
		return loader->processes[index];
	reject(loader, key);
	return NULL;
}

struct callee *get_callee(struct loader *loader, struct json_object *object)
{
	uint64_t hook = get_count(loader, object, "hook");
	struct callee *callee;

	if (hook >= loader->hook_count) {
		reject(loader, "hook");
		return NULL;
	}
	callee = profile_callee(loader->profile, loader->hooks[hook],
				has(object, "key") ? get_text(loader, object, "key") : NULL);
	callee->is_cut |= has(object, "cut") && get_bool(loader, object, "cut");
	return callee;
}

void get_values(struct loader *loader, struct json_object *object, uint64_t *values)
{
	struct json_object *events = get(loader, object, "events", json_type_object);

	for (size_t i = 0; i < loader->profile->event_count; i++) {
		const char *name = loader->profile->events[i].name;

		values[i] = has(events, name) ? get_count(loader, events, name) : NOT_READ;
	}
}

size_t length_of(struct json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}
