/*
 * A profile is the sum of any number of reports, and is what every view and exporter reads. It has
 * threads, a thread has rows, and a row holds the raw figures of one call path (node) of one
 * callee. rollup.h groups and corrects those for a view.
 *
 * Every string comes from profile_text(), so equal strings are equal pointers. The structures with
 * a UT_hash_handle are elements of tables (hash.h): the key is the fields between the handle and
 * the first blank line. Those with a struct link are elements of lists (numbered.h).
 */
#pragma once

#include "model/figures.h"
#include "model/numbered.h"
#include "model/sampling.h"
#include "model/texts.h"
#include "model/trace.h"

#define PROFILE_EVENTS_MAX 256
/* Past this many processes, threads are summed, so that memory does not grow with the input. */
#define PROFILE_PROCESSES_APART 128

struct event {
	const char *name;
	bool in_nanoseconds;
	bool is_system;	      /* counted system-wide: it is in `units`, and in no row */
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
	uint64_t cpu_ns; /* of all its threads, since it began; 0 if not known */

	struct identity *identity;
	uint64_t thread_count;
	/* The report that stands for all the snapshots of its process, and that its threads name.
	 */
	struct process *first;
	/* In that one only: the last of them, and the sums over all. */
	const struct process *latest;
	uint64_t all_duration_ns, all_thread_count;
};

/* The fields of `struct process`, for reading and writing. */
extern const struct process_field {
	const char *name;
	size_t offset;
	bool is_text, is_required;
	const char *otherwise; /* the default, for a missing text */
} process_fields[18];

struct module {
	UT_hash_handle hh;
	const char *name, *path, *build_id;

	size_t id;
};

struct function {
	UT_hash_handle hh;
	const char *name, *symbol, *module;
	uint64_t ordinal; /* among those of one module with the same symbol, in order of address */
	uint64_t has_items; /* 0 or 1. Runs with and without items= are not summed */

	const struct module *file; /* NULL for an unhooked frame */
	const char *address;
	struct sums time; /* raw, over every key, thread and path */
	size_t hook;	  /* the index of its first hook */
	/* The nanoseconds for which it was hooked: in the process read last, and in any one. */
	struct {
		const struct process *process;
		uint64_t in_process, longest;
		bool is_known;
	} hooked;
	bool is_entry_only; /* in some report */
	/* What the methods of its hooks say, in any report. See sampling.h. */
	bool was_hooked, is_inlined, is_unnamed, is_too_hot;
	const struct hook *last_hook;
	const char *trace_label; /* its name, shortened for traces; or NULL */
	const char *obstacle;	 /* why it cannot be hooked, or NULL */
	bool is_rebuilt;	 /* its module has another build id in some report */
};

struct hook {
	UT_hash_handle hh;
	const struct function *function;
	const char *method, *reason;
};

/* How a callee's self time varies over the processes that measured it. */
struct spread {
	uint64_t count, least, most, sum;
	const struct process *slowest;
};

/* A call path. Without paths, each callee has one, which has no parent. */
struct node {
	const struct node *parent;
	const struct callee *callee;
	size_t id; /* greater than its parent's */
};

/* A function, or one key of it: what a line of the table is about. */
struct callee {
	struct link hh;
	const struct function *function;
	const char *name;      /* with the key */
	const char *key;       /* the end of the name, or NULL. Equal keys are not equal pointers */
	struct node root;      /* its path without a parent. All zeros until that is used */
	struct spread *spread; /* or NULL; see callee_spread() */
	uint64_t calls, samples; /* over every thread and path; the samples are its own */
	uint32_t id;
	bool was_timed, was_measured; /* by the clock, and by any event */
	bool has_namesakes;
	bool is_cut; /* the key is only the start of a longer text */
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
	const struct process *last_report;
	struct row *rows;
	struct list_index row_index; /* by the id of the node */
};

struct row {
	struct link hh;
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

/* Open time that was added to a row. `thread` is a key for profile_thread(). */
struct open_addition {
	struct thread thread;
	const struct node *node;
	struct open_time time;
};

/* What the reports of one process have in common. See snapshots.h. */
struct identity {
	UT_hash_handle hh;
	const char *host, *rank;
	uint64_t pid, origin_ns;

	struct process *first;
	/* Of the latest snapshot. */
	uint64_t latest_start_ns;
	struct open_addition *additions;
	size_t addition_count;
};

/* A thread as the first report that has it describes it. */
struct known_thread {
	UT_hash_handle hh;
	const struct process *process;
	uint64_t tid;

	const struct process *report;
	const char *name, *state;
};

struct pattern {
	UT_hash_handle hh;
	const char *text;

	const char *advice;
	bool matched;
};

struct note {
	UT_hash_handle hh;
	const char *text;
};

struct profile {
	/* The caller sets these three before loading. */
	bool keeps_all_apart;	    /* keep each thread, even past PROFILE_PROCESSES_APART */
	bool keeps_snapshots_apart; /* take each snapshot for a process of its own */
	const char *destination;    /* a file about to be written, which must not be an input */

	const struct process *longest; /* it names the program and the CPU in headings */
	const char **command;	       /* of `longest` */
	size_t command_count;
	uint64_t thread_count;
	size_t process_count;	/* fewer than `processes` if some are snapshots of one */
	bool is_sampled;	/* PMSHIM_SAMPLE=N: sums can be scaled up to all calls */
	bool has_auto_sampling; /* PMSHIM_SAMPLE=auto: only draws can be scaled */
	bool by_valgrind;	/* its counts are from pmshim run --valgrind, and it has no time */
	bool has_paths, is_calibrated, is_folded, has_spreads;
	bool had_latency, had_open_time; /* in some row that was loaded */

	struct event events[PROFILE_EVENTS_MAX];
	size_t event_count;
	struct metric *metrics;
	struct process *processes;
	struct module *modules;
	struct function *functions;
	struct hook *hooks;
	struct callee *callees;
	struct list_index callee_list;
	struct namesake *namesakes;
	struct inner_node *inner_nodes;
	size_t callee_count, node_count;
	struct figures all; /* only the sums, to notice when they near 64 bits */
	struct thread *threads;
	struct unit *units;
	struct pattern *patterns;
	struct note *notes;
	struct texts texts;
	struct sampling sampling;
	struct profile *timeline; /* the intervals of --interval, or NULL; see timeline.h */
	bool has_series;	  /* there were several snapshots among its files */
	struct trace *traces;	  /* traces.h */
	uint64_t slower_than;	  /* the least length from which calls were traced, or 0 */
	bool lacks_traces;	  /* there may have been more slow calls than were kept */
	struct identity *identities;
	struct known_thread *known_threads;
};

/* Interns the string. The result is valid as long as the profile. */
const char *profile_text(struct profile *profile, const char *text);
void profile_add_note(struct profile *profile, const char *note);
/* The index of the event, or -1 when there are too many. */
int profile_add_event(struct profile *profile, const struct event *event);
struct process *profile_add_process(struct profile *profile, struct process model);
/* Adds the hook unless it is there, and notes in its function what its method says. */
void profile_add_hook(struct profile *profile, struct hook hook);
/* Gives a function that has no keys the names and the file of `model`, which no other may have. */
void profile_rename(struct profile *profile, struct function *function, struct function model);
/* Each of these finds the element, or adds it. */
struct callee *profile_callee(struct profile *profile, const struct function *function,
			      const char *key);
const struct node *profile_node(struct profile *profile, const struct node *parent,
				const struct callee *callee);
struct thread *profile_thread(struct profile *profile, struct thread model);
struct row *thread_row(struct thread *thread, const struct node *node);
/* NULL when there is none. */
struct row *thread_find_row(const struct thread *thread, const struct node *node);
/* Keeps the fields that the caller set, so that the profile can be loaded again. */
void profile_free(struct profile *profile);
/* Frees a profile that was allocated, and may be NULL. */
void profile_delete(struct profile *profile);

/* Frees the thread's rows and totals, but not the thread. */
void thread_free(struct thread *thread);
void thread_add_total(struct thread *thread, size_t event, const struct thread_total *total);
/* How long the thread ran, in nanoseconds, or else its process; infinite if neither is known. */
double thread_time(const struct thread *thread, int time);
void spread_add(struct spread *to, const struct spread *from);
void callee_add_spread(struct callee *callee, const struct spread *spread);
/* All zeros if it has none, as in a profile of one process. */
const struct spread *callee_spread(const struct callee *callee);

/* The index of the per-call event of this name, with or without :u; or -1. */
int profile_find_event(const struct profile *profile, const char *name);
/* The event that every call is measured by, or -1: time, or under Valgrind instructions. */
int profile_clock(const struct profile *profile);
const char *profile_clock_name(const struct profile *profile);
/* For a callee without items, the same callee in the reports that give it items; otherwise NULL. */
const struct callee *profile_callee_with_items(const struct profile *profile,
					       const struct callee *callee);
/* The index of the samples of 'pmshim explore', or -1. */
int profile_samples(const struct profile *profile);
/* How long the longest process ran, over all its snapshots. */
uint64_t profile_duration(const struct profile *profile);
bool profile_has_latency(const struct profile *profile);
/* False if the threads of many reports have been summed into one. */
bool profile_is_all_apart(const struct profile *profile);
bool event_is_in_rows(const struct event *event);
/* Orders by rank, host, pid and start time. NULL comes last. */
int process_compare(const struct process *a, const struct process *b);
/* The text at that offset in the structure. */
const char *process_text(const struct process *process, size_t offset);
bool process_is_sampled(const struct process *process);
/* "rank 3" or "pid 4711", with the host if it is not the only one. Allocated. */
char *process_label(const struct profile *profile, const struct process *process);
