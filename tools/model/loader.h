/* The state of loading one report, and checked access to its JSON. Private to the loader. */
#pragma once

#include <json-c/json.h>

#include "model/profile.h"

/* A callee's calls and self time in this report alone, which go into its spread. */
struct share {
	UT_hash_handle hh;
	struct callee *callee;

	struct figures figures; /* only the calls and draws */
	struct sums time;
	double thread_time;
	size_t last_thread; /* the number of the last that is in `thread_time` */
};

struct loader {
	struct profile *profile;
	const char *bad_field;
	bool is_merged;
	/* Maps from the file's indexes to the profile's objects. */
	int events[PROFILE_EVENTS_MAX]; /* the supported ones, as indexes in the profile */
	size_t event_count;
	int time;
	const struct process **processes;
	size_t process_count;
	const struct function **hooks;
	size_t hook_count;
	struct share *shares;
	/* The thread that is being loaded: its key, its number from 1, and how long it ran. */
	struct thread thread;
	size_t thread_number;
	double thread_time;
};

/* A getter returns zero for a missing or mistyped field, and calls reject(), which keeps the name
 * of the first in `bad_field`. */
void reject(struct loader *loader, const char *field);
bool has(struct json_object *object, const char *key);
struct json_object *get(struct loader *loader, struct json_object *object, const char *key,
			enum json_type type);
/* NULL when it is missing. */
struct json_object *get_optional(struct loader *loader, struct json_object *object, const char *key,
				 enum json_type type);
/* Interns the text, with invalid UTF-8 escaped as the library does, so that the views need not
 * check for it. */
const char *valid_text(struct profile *profile, const char *text);
/* These two convert a value; `field` names it in the error. */
uint64_t as_count(struct loader *loader, struct json_object *value, const char *field);
const char *as_text(struct loader *loader, struct json_object *value, const char *field);
uint64_t get_count(struct loader *loader, struct json_object *object, const char *key);
const char *get_text(struct loader *loader, struct json_object *object, const char *key);
bool get_bool(struct loader *loader, struct json_object *object, const char *key);
/* The process that the field names in a merged report, and otherwise the report's own. */
const struct process *get_process(struct loader *loader, struct json_object *object,
				  const char *key);
/* The callee of `hook` and `key`, or NULL. */
struct callee *get_callee(struct loader *loader, struct json_object *object);
/* Fills values[] by the profile's events from the object `events`, with NOT_READ in the gaps. */
void get_values(struct loader *loader, struct json_object *object, uint64_t *values);
/* 0 for NULL. */
size_t length_of(struct json_object *array);

void load_traces(struct loader *loader, struct json_object *report);
void load_thread(struct loader *loader, struct json_object *object);
