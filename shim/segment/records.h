/*
 * The records in the arena. They hold everything that a report says, and refer to each other by
 * offset.
 */
#pragma once

#include "events/events.h"

/* An offset into the arena, or 0 for none. Strings are referred to this way too. */
typedef uint32_t pms_ref;

/* A linked list. Each of its records begins with the pms_ref of the next. */
struct pms_list {
	pms_ref first, last;
};

struct pms_text_record {
	pms_ref next, text;
};

struct pms_event_record {
	pms_ref name;
	pms_ref source;	  /* how it is read; 0 when it is not supported */
	pms_ref reason;	  /* why it is read in a slower way, or not at all */
	pms_ref if_still; /* why it is unsupported, if it stays at zero */
	bool in_nanoseconds, in_ticks;
	bool uncalibrated; /* it was read before the probe's cost was known */
};

struct pms_metric_record {
	pms_ref next, bundle, name, unit, formula, help;
};

/*
 * A lane is a set of events that are read together, and so measure the same calls. A reading has a
 * column for time, then one for each event of the hardware lane that is being read, and
 * then the software events.
 */
enum {
	PMS_LANE_TIME,
	PMS_LANE_SOFTWARE,
	PMS_LANE_HARDWARE,
	PMS_LANES_MAX = PMS_LANE_HARDWARE + 32
};

/* The kinds of event that are read beside the clock. */
enum { PMS_HARDWARE, PMS_SOFTWARE, PMS_SOURCES };

#define PMS_COLUMNS_MAX (1 + 2 * PMS_COUNTERS_MAX)

struct pms_lane {
	uint16_t at; /* the index of its sums among a row's words */
	uint8_t count, column;
	uint8_t events[PMS_COUNTERS_MAX]; /* indexes into the header's events */
};

/* What the probes cost, in each column. docs/design.md has the equations that use these. */
enum pms_cost {
	/*
	 * Costs of an ordinary measured call. The tool subtracts them, multiplied by the counts of
	 * calls in each row.
	 */
	PMS_COST_INNER, /* the part between the call's two readings */
	PMS_COST_OUTER, /* the part outside them, which falls on the caller */
	PMS_COST_PLAIN, /* one instruction that a stub adds */
	PMS_COST_JUMP,	/* one jump that a stub adds */
	PMS_COST_NOISE,

	/*
	 * The probe adds the remaining costs to its thread's overhead as they occur. These two are
	 * the entire cost of a call that is counted but not measured.
	 */
	PMS_COST_COUNTED,
	PMS_COST_COUNTED_BY_KEY,
	/* The extra cost of each special path, beyond that of an ordinary measured call. */
	PMS_COST_KEYED,
	PMS_COST_LOAD,
	PMS_COST_SECOND_PLACE, /* a call site that is not at its home */
	PMS_COST_RECHECK,      /* an entry that failed the first, quick check */
	PMS_COST_LONG_RETURN,  /* a call with traits, or with calls that were only counted */
	PMS_COST_REREAD,       /* a reading that is taken again, after a perf page has changed */
	PMS_COST_TAIL_ENTRY,   /* negative: the return that a tail call does not make */
	PMS_COST_TAIL_RETURN,  /* each further call that one return closes */
	/* The part of a slow entry or return that lies outside the two readings that time it. */
	PMS_COST_SLOW_ENTRY,
	PMS_COST_SLOW_RETURN,
	PMS_COST_DETAIL, /* adding a call to the histograms */
	PMS_COSTS,
};

#define PMS_COST_FRACTION 8 /* fractional bits in a cost, which is fixed-point */

struct pms_costs {
	int64_t of[PMS_COSTS][PMS_COLUMNS_MAX];
};

/*
 * A setup is one choice of events together with one way of reading them, such as rdpmc or read().
 * All its rows have the same layout, and all its probes the same costs.
 */
struct pms_setup_record {
	pms_ref next, source;
	uint16_t words; /* the size of all lanes' sums together */
	uint8_t lane_count;
	struct pms_lane lanes[PMS_LANES_MAX];
	/*
	 * A struct pms_costs for each hardware lane, which applies while that lane is being read.
	 * The entry of PMS_LANE_TIME applies while none is.
	 */
	pms_ref costs[PMS_LANES_MAX];
};

struct pms_module_record {
	pms_ref next, name, path, build_id;
	uint32_t id;
};

enum pms_method { PMS_METHOD_REFUSED, PMS_METHOD_INLINE, PMS_METHOD_GOT, PMS_METHOD_ENTRY_ONLY };

struct pms_hook_record {
	pms_ref next, name, symbol, reason;
	uint32_t id, module_id;
	uint64_t address; /* before relocation */
	/*
	 * Calls that could not be counted in any thread's row. All threads update it, atomically.
	 */
	uint64_t unattributed, unattributed_baseline;
	/*
	 * When it was last put in, in ns since 1970, or 0 while it is out; and for how long it was
	 * in before that, since the header's `started_ns`.
	 */
	uint64_t hooked_since, hooked_ns;
	uint64_t slower_than; /* in ns: a longer call is kept as a trace. 0 for none */
	uint8_t method;	      /* enum pms_method */
	bool is_dropped;      /* PMSHIM_SAMPLE=auto now measures only a few of its calls */
	/* How many non-jump instructions and jumps the hook's stub adds to each call. */
	int8_t extra_plain, extra_jumps;
	bool has_items;
};

/* An item of PMSHIM_SYMBOLS that asks for functions. */
struct pms_pattern_record {
	pms_ref next, text;
	pms_ref advice; /* what to tell the user if it matched nothing */
	bool matched;
};

/* One event of one row, as a report has it. docs/formats.md defines the fields. */
struct pms_sums {
	uint64_t measured, outer, total, self;
	uint64_t items, idle, idle_total;
};

enum pms_thread_state {
	PMS_THREAD_FREE, /* unused, and available for a new thread */
	PMS_THREAD_LIVE,
	PMS_THREAD_EXITED,
	PMS_THREAD_FOLDED, /* the totals of `count` exited threads of one name */
};

struct pms_thread_record {
	pms_ref next;
	struct pms_list rows;
	pms_ref next_free;
	int32_t tid;
	uint32_t state; /* enum pms_thread_state */
	uint64_t count;
	char name[16];
};

/* Where a module lies, so that the tool can name the addresses in a row. */
struct pms_mapping_record {
	pms_ref next, name, path, build_id;
	uint64_t base, low, high; /* an empty range once it is unloaded */
};

#define PMS_SEGMENT_MAGIC "pmshim segment"

/* How far a process came with its report, for a segment that outlives it. */
enum pms_progress {
	PMS_PROGRESS_MEASURING,
	PMS_PROGRESS_CONCLUDED, /* the ending, the duration and the totals are final */
	PMS_PROGRESS_REPORTED,	/* nothing is owed, but the process could not remove the segment */
};

/* What the tool and a running process tell each other. docs/design.md has the protocol. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each side writes its own cache line */
struct pms_control {
	char magic[16], version[40];
	uint64_t header_size; /* this and the two above never move between versions */

	/*
	 * Written by the tool. Each command adds PMS_COMMAND, which changes every thread's epoch.
	 */
	uint64_t commands;
	uint32_t stopped, request_serial;
	uint64_t reading_until; /* no row may move before this time, in ns since 1970 */
	/* Until this time, a process that ends leaves its segment for `pmshim attach` to read. */
	uint64_t collecting_until;

	/* Written by the library. */
	_Alignas(64) uint32_t moving_rows, ended;
	uint32_t is_partial; /* part of the arena is in private memory */
	pms_ref request;
	uint32_t progress;	/* enum pms_progress */
	uint64_t pid_namespace; /* its inode, or 0 if that is not known */
};

#define PMS_COMMAND (1ULL << 32)
#define PMS_TRACES_MAX 64

struct pms_header {
	struct pms_control control;
	uint32_t used; /* bytes of the arena that are allocated */
	int32_t pid, parent;
	uint64_t run;
	uint64_t origin_ns, started_ns, duration_ns;
	/* The CPU time of the process at `origin_ns`, and at the report, or 0 if not known. */
	uint64_t origin_cpu_ns, cpu_ns;
	uint64_t origin_clock;
	uint64_t clock_rate; /* nanoseconds in 2^32 ticks */
	pms_ref program, host, kernel, arch, bundle, symbols, rank, sample;
	pms_ref output;	   /* the template of the report's path */
	uint8_t callgraph; /* enum pms_callgraph */
	bool samples_automatically;
	bool clock_counts_ticks; /* or else the nanoseconds of CLOCK_MONOTONIC_RAW */
	uint64_t slower_than;	 /* the least of any hook */
	pms_ref traces[PMS_TRACES_MAX];
	char cpu[64], ending[32];
	uint32_t event_count;
	struct pms_event_record events[PMS_EVENTS_MAX];
	struct pms_list command, notes, metrics, setups, mappings, patterns, modules, hooks,
		threads;
};
