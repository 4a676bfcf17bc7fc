/* A rollup is a profile grouped, corrected for the probes' cost, filtered and sorted as a query
 * asks. It has a section for each thread, process or rank, or just one, and a section has a line
 * for each callee or module. */
#pragma once

#include "model/estimate.h"
#include "model/profile.h"

/* BY_TIME is for the profile of a timeline. */
enum grouping { BY_CALLEE, BY_MODULE, BY_TIME, BY_THREAD, BY_PROCESS, BY_RANK };

/* All zeros asks for every callee, the costliest first. */
struct query {
	enum grouping by;
	const char *sort; /* self, total, calls, items, name, a percentile, an event or a metric */
	const char *filter; /* a glob over names, or a part of one */
	bool raw;
	/* If set, the rollup has only the callees that have a line there. */
	const struct list_index *only;
};

struct line {
	struct link hh;
	const struct callee *callee; /* NULL in a module's line */
	const char *name, *module;
	/* Where one of these is no different from the text before it, it is the same pointer. */
	char *full_label; /* the name, told apart from its namesakes */
	char *label;	  /* the same for people: shortened, and marked if its key was cut */
	struct figures figures;
	struct timing timing;
	double thread_time; /* how long the threads that called it ran */
	uint64_t raw_time;  /* self, with the probes' cost */
	uint64_t inlined;   /* an inlined function's own samples, which are in its hosts' self */
	struct line *next_part;	    /* leads from a module's line through those of its callees */
	float call_rate, item_rate; /* per second, each process over its own duration */
	uint32_t threads_seen;	    /* how many of the section's threads are in `thread_time` */
	bool has_items, has_timed_callees;
	bool borrows_detail; /* from its one row that has any */
};

/* One thread, process or rank; or everything. */
struct section {
	UT_hash_handle hh;
	const char *rank, *host, *thread_name;
	uint64_t pid, origin_ns, tid;

	const struct process *process; /* of its first thread; NULL when that is a sum of many */
	const struct thread **threads;
	size_t thread_count;
	struct line *callees, *modules;
	struct list_index callee_index, module_index;
	struct line **lines; /* those that pass the filter, in order */
	size_t line_count;
	double all_self; /* the self time of all lines, filtered out or not */
	double all_idle; /* the same for idle time, which has hooked callees in it */
	uint64_t all_samples;
	bool has_callers;   /* some line's total time differs from its self time */
	bool has_skipped;   /* some line's self time had that of untimed callees taken out */
	bool has_untimed;   /* some line has calls that the clock did not read */
	bool has_estimates; /* some line's time is an estimate */
};

struct rollup {
	const struct profile *profile;
	struct query query;
	int time; /* the index of the event `time`, or -1 */
	struct section *sections;
	bool has_estimates;
	int samples; /* the same for `samples` */
	int lead;    /* the event that lines are ranked by: samples, or else time */
};

/* The sort keys other than events and metrics, and then NULL. */
extern const char *const sort_keys[];

/* Returns false, after printing an error, if the profile lacks the query's sort key. */
bool query_fits(const struct query *query, const struct profile *profile);
bool query_matches(const struct query *query, const char *name);
struct rollup rollup_make(const struct profile *profile, struct query query);
/* Calls `visit` for each callee's line in each process whose threads are apart. The lines have no
 * labels or detail, and only those of one process exist at a time. */
void rollup_visit_processes(const struct profile *profile,
			    void (*visit)(const struct rollup *, const struct section *,
					  const struct line *));
/* The step of rollup_make() that labels the callees. */
void section_label(const struct profile *profile, struct section *section);
void rollup_free(struct rollup *rollup);
/* For a walk over `lines`, which lie far apart in memory: begins to fetch those after `index`. */
void section_prefetch(const struct section *section, size_t index);
/* The callee's line, or NULL if it was not called in this section. */
const struct line *section_line(const struct section *section, const struct callee *callee);

/* The factor that scales a sum of the event up to all calls, when sampling or multiplexing measured
 * only some. If it is above 1, the result is an estimate. */
double rollup_scale(const struct rollup *rollup, const struct figures *figures, int event);
/* The same for the idle calls and their time. */
double rollup_idle_scale(const struct rollup *rollup, const struct figures *figures);
/* Whether `noise` could be all of the cost. Never when the probes' cost is left in. */
bool rollup_is_noise(const struct rollup *rollup, double cost, double noise);

/* These two are estimates for all calls, and NAN when not measured. Time includes open calls. */
double line_self(const struct rollup *rollup, const struct line *line, int event);
double line_total(const struct rollup *rollup, const struct line *line, int event);
/* False for what was only sampled, whose calls are not known. */
bool line_has_calls(const struct rollup *rollup, const struct line *line);
/* What lines are ranked by, unless the query has a sort key. */
double line_weight(const struct rollup *rollup, const struct line *line);
/* Whether line_self() is an estimate. */
bool line_is_estimate(const struct rollup *rollup, const struct line *line, int event);
/* How far the probes can put line_self() off. */
double line_noise(const struct rollup *rollup, const struct line *line, int event);
bool line_is_noise(const struct rollup *rollup, const struct line *line, int event);
