/* Any number of reports, summed. Every string in it comes from profile_text(), so that equal ones
 * are one pointer. In each table's elements, a blank line ends the key. */
#pragma once

#include "model/figures.h"
#include "model/hash.h"

#define PROFILE_EVENTS_MAX 256
/* Past this many reports, threads are summed, so that memory does not grow with the input. */
#define PROFILE_PROCESSES_APART 128

struct event {
	const char *name;
	bool in_nanoseconds;
	bool is_system;	      /* it is in units, and in no row */
	bool is_uncalibrated; /* in some report, its figures still include the probes' cost */
	const char *source;   /* NULL when no report supports it */
	const char *reason;
};

struct metric {
	UT_hash_handle hh;
	const char *name, *unit, *formula;

	const char *bundle, *help;
};

/* One report as the library wrote it. */
struct process {
	UT_hash_handle hh;
	uint64_t id;

	const char *program, *host, *rank, *run, *ending, *kernel, *arch, *cpu;
	const char *bundle, *symbols, *sample, *callgraph;
	uint64_t pid, parent, origin_ns, started_ns, duration_ns;
};

/* The fields of `struct process`, for reading and writing. */
extern const struct process_field {
	const char *name;
	size_t offset;
	bool is_text, is_required;
	const char *otherwise; /* for a text that is missing */
} process_fields[17];

struct module {
	UT_hash_handle hh;
	const char *name, *path, *build_id;

	size_t id;
};

struct function {
	UT_hash_handle hh;
	const char *name, *symbol, *module;
	uint64_t ordinal; /* among those of one module with the same symbol, in order of address */

	const struct module *file; /* NULL for an unhooked frame */
	const char *address;
	size_t hook; /* the index of its first */
	bool has_items;
};

struct hook {
	UT_hash_handle hh;
	const struct function *function;
	const char *method, *reason;
};

/* Of a callee's self time, over the reports that measured it. */
struct spread {
	uint64_t count, least, most, sum;
	const struct process *slowest;
};

/* A function, or one key of it: what a line of the table is about. */
struct callee {
	UT_hash_handle hh;
	const struct function *function;
	const char *key; /* or NULL */

	const char *name;   /* with the key */
	struct figures all; /* raw, over every thread and path, without detail */
	struct spread spread;
};

/* A call path. Without paths, each callee has one, which has no parent. */
struct node {
	UT_hash_handle hh;
	const struct node *parent;
	const struct callee *callee;

	size_t id; /* greater than its parent's */
};

struct thread_total {
	uint64_t total, covered, outside;
	bool measured, lacks_outside;
};

struct thread {
	UT_hash_handle hh;
	const struct process *process; /* NULL for the sum of many reports' threads */
	uint64_t tid;
	const char *name, *state;

	uint64_t count;
	struct thread_total *totals; /* by the profile's events */
	size_t total_count;
	struct row *rows;
};

struct row {
	UT_hash_handle hh;
	const struct node *node;

	struct figures figures; /* raw */
};

/* System-wide counts of one PMU. */
struct unit {
	UT_hash_handle hh;
	const struct process *process;
	const char *name;

	uint64_t time;
	uint64_t *values; /* by the profile's events; NOT_READ where it has none */
	size_t value_count;
};

struct pattern {
	UT_hash_handle hh;
	const char *text;

	const char *advice;
	bool matched;
};

struct text {
	UT_hash_handle hh;
	bool is_note;
	char bytes[];
};

struct profile {
	/* The fields to set beforehand. */
	bool keeps_all_apart;	 /* even past PROFILE_PROCESSES_APART */
	const char *destination; /* a file about to be written, which must not be an input */

	const struct process *longest; /* the one that ran longest */
	const char **command;	       /* the longest's */
	size_t command_count;
	uint64_t thread_count;
	bool is_sampled; /* at random, so that the calls that were measured stand for the rest */
	bool has_auto_sampling; /* PMSHIM_SAMPLE=auto, whose first calls stand for no others */
	bool has_paths, is_calibrated, is_folded;

	struct event events[PROFILE_EVENTS_MAX];
	size_t event_count;
	struct metric *metrics;
	struct process *processes;
	struct module *modules;
	struct function *functions;
	struct hook *hooks;
	struct callee *callees;
	struct node *nodes;
	struct thread *threads;
	struct unit *units;
	struct pattern *patterns;
	struct text *texts;
};

/* The result lasts as long as the profile. */
const char *profile_text(struct profile *profile, const char *text);
void profile_add_note(struct profile *profile, const char *note);
/* The index of the event, or -1 when there are too many. */
int profile_add_event(struct profile *profile, const struct event *event);
const struct process *profile_add_process(struct profile *profile, struct process model);
/* These find what is named, or make it. */
struct callee *profile_callee(struct profile *profile, const struct function *function,
			      const char *key);
const struct node *profile_node(struct profile *profile, const struct node *parent,
				const struct callee *callee);
struct thread *profile_thread(struct profile *profile, struct thread model);
struct row *thread_row(struct thread *thread, const struct node *node);
/* Leaves the fields that are set beforehand, so that it can be used again. */
void profile_free(struct profile *profile);

/* Its rows and totals, but not itself. */
void thread_free(struct thread *thread);
void thread_add_total(struct thread *thread, size_t event, const struct thread_total *total);
void spread_add(struct spread *to, const struct spread *from);

/* The index of an event of rows that goes by this name, with or without :u; or -1. */
int profile_find_event(const struct profile *profile, const char *name);
bool profile_has_latency(const struct profile *profile);
/* Whether every thread still has its process. */
bool profile_is_all_apart(const struct profile *profile);
bool event_is_in_rows(const struct event *event);
/* By rank, host, pid and time. NULL comes last. */
int process_compare(const struct process *a, const struct process *b);
bool process_is_sampled(const struct process *process);
/* "rank 3" or "pid 4711", with the host if it is not the only one. Allocated. */
char *process_label(const struct profile *profile, const struct process *process);
