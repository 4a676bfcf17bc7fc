/* Any number of reports, summed. */
#pragma once

#include <uthash.h>

#include "rt/base.h"

#define PROFILE_EVENTS_MAX 64

struct event {
	const char *name;
	bool in_nanoseconds;
	const char *source; /* NULL when no report supports it */
	const char *reason;
};

struct function {
	const char *name, *symbol, *module, *address;
	unsigned twin; /* among those of one module with the same symbol, in order of address */
};

struct hook {
	struct function function;
	const char *method, *reason;
	UT_hash_handle hh;
};

struct thread {
	uint64_t pid, tid, count;
	const char *name;
};

struct sums {
	uint64_t measured, outer, items, total, self, idle, idle_total;
	uint64_t total_probe, self_probe, idle_probe;
};

struct row {
	struct function function; /* `name` has the key appended */
	const char *key;	  /* or NULL */
	struct thread thread;	  /* all zeros unless the profile is by thread */
	bool has_items;
	uint64_t calls, open;
	struct sums *sums; /* by the profile's events; see row_sums() */
	size_t sum_count;
	UT_hash_handle hh;
};

struct pattern {
	const char *text, *advice;
	bool matched;
	UT_hash_handle hh;
};

struct text {
	bool is_note;
	UT_hash_handle hh;
	char bytes[];
};

struct profile {
	bool by_thread, raw; /* the fields to set beforehand */

	size_t report_count;
	uint64_t thread_count;
	/* Of the report that ran longest. */
	const char *program, *cpu, *ending;
	uint64_t pid, duration_ns;

	struct event events[PROFILE_EVENTS_MAX];
	size_t event_count;
	/* uthash tables, which keep the order of insertion. `texts` holds each string once. */
	struct row *rows;
	struct hook *hooks;
	struct pattern *patterns;
	struct text *texts;
};

/* Equal strings give the same pointer, which lasts as long as the profile. */
const char *profile_text(struct profile *profile, const char *text);
void profile_add_note(struct profile *profile, const char *note);
/* The index of the event, or -1 when there are too many. */
int profile_add_event(struct profile *profile, const struct event *event);
void profile_add_hook(struct profile *profile, const struct hook *hook);
void profile_add_pattern(struct profile *profile, const struct pattern *pattern);
/* Finds or makes the row that `model` names. Its strings must come from profile_text(). */
struct row *profile_row(struct profile *profile, const struct row *model);
/* False if a sum would pass 64 bits. */
bool row_add_sums(struct row *row, size_t event, const struct sums *sums);
/* With the probes' cost taken out. */
struct sums row_sums(const struct row *row, size_t event);
bool same_thread(const struct row *a, const struct row *b);

/* The index of a supported event that goes by this name, with or without :u; or -1. */
int profile_find_event(const struct profile *profile, const char *name);
/* The dearest first, by self time or else by calls; by thread first, if the profile is. */
void profile_sort(struct profile *profile);
void profile_free(struct profile *profile);

/* Frees a uthash table and its elements, doing `also` for each `element` first. */
#define FREE_TABLE(table, also)                                                                    \
	do {                                                                                       \
		__typeof__(table) element = (table), following;                                    \
                                                                                                   \
		HASH_CLEAR(hh, table);                                                             \
		for (; element; element = following) {                                             \
			following = element->hh.next;                                              \
			also;                                                                      \
			free(element);                                                             \
		}                                                                                  \
	} while (0)
