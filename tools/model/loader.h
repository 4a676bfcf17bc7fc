/* The state of loading one report, and checked access to its JSON. Private to the loader. */
#pragma once

#include "model/document.h"
#include "model/profile.h"

/* Room for the name of every event and every field, and as much again. */
#define LOADER_NAMES (4 * PROFILE_EVENTS_MAX)

struct loader {
	struct profile *profile;
	const struct document *document;
	const char *bad_field;
	bool is_merged;
	bool is_timeline;	 /* its processes are intervals, and every thread must name one */
	bool has_summed_threads; /* the file no longer has each process's own rows */
	bool may_overflow;	 /* the sums of all callees together have passed 64 bits */
	/* Maps from the file's indexes to the profile's objects. */
	int events[PROFILE_EVENTS_MAX]; /* the supported ones, as indexes in the profile */
	size_t event_count;
	int time, samples;
	struct process **processes;
	size_t process_count;
	const struct function **hooks;
	size_t hook_count;
	/* The thread that is being loaded, and its report or NULL. */
	struct thread *thread;
	const struct process *report;
	bool is_sampled;
	unsigned sum_names[PMS_COUNT(sum_fields)]; /* their numbers in the document */
	/* The document's numbers for names: an open hash table, by the address of the name. */
	struct {
		const char *text;
		unsigned number;
	} names[LOADER_NAMES];
};

/* A getter returns zero for a missing or mistyped field, and calls reject(), which keeps the name
 * of the first in `bad_field`. Each `key` must be a literal, or come from profile_text(). */
void reject(struct loader *loader, const char *field);
/* The member of any kind, or NULL. */
const struct json *member(struct loader *loader, const struct json *object, const char *key);
const struct json *get(struct loader *loader, const struct json *object, const char *key,
		       enum json_kind kind);
/* NULL when it is missing. */
const struct json *get_optional(struct loader *loader, const struct json *object, const char *key,
				enum json_kind kind);
/* Interns the text, with invalid UTF-8 escaped as the library does, so that the views need not
 * check for it. */
const char *valid_text(struct profile *profile, const char *text);
/* These two convert a value; `field` names it in the error. */
uint64_t as_count(struct loader *loader, const struct json *value, const char *field);
const char *as_text(struct loader *loader, const struct json *value, const char *field);
uint64_t get_count(struct loader *loader, const struct json *object, const char *key);
const char *get_text(struct loader *loader, const struct json *object, const char *key);
bool get_bool(struct loader *loader, const struct json *object, const char *key);
/* The process that the field names in a merged report, and otherwise the report's own. */
struct process *get_process(struct loader *loader, const struct json *object, const char *key);
/* The callee of `hook` and `key`, or NULL. */
struct callee *get_callee(struct loader *loader, const struct json *object);
/* Fills values[] by the profile's events from the object `events`, with NOT_READ in the gaps. */
void get_values(struct loader *loader, const struct json *object, uint64_t *values);

void load_traces(struct loader *loader, const struct json *report);
void load_thread(struct loader *loader, const struct json *object);
/* Rejects the report if a sum of one callee, over all threads and paths, passes 64 bits. */
void check_sums(struct loader *loader);
