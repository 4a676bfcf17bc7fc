/* A thread's private state, and how a probe finds it. */
#pragma once

#include "counters/counters.h"
#include "probe/probe.h"
#include "rt/pool.h"
#include "segment/process.h"
#include "segment/row.h"

#define PMS_DEPTH_MAX 4096
#define PMS_NO_EPOCH UINT64_MAX
#define PMS_CALLS_ROOM PMS_MIB
#define PMS_SPARE_STACK (32 * PMS_KIB)

/* One column at the entry of a call. */
struct pms_mark {
	uint64_t start;	   /* the reading, less the thread's `overhead` */
	uint64_t consumed; /* the thread's `consumed` then */
};

/* Values of `frame` for a call that is not on the thread's own stack. */
enum { PMS_FRAME_FOREIGN, PMS_FRAME_SIGNAL };

/* An open call. These serve statistics only: no return depends on them. */
struct pms_call {
	uintptr_t frame;
	uintptr_t usual_frame; /* the same, unless its return needs more than the usual */
	uintptr_t thunk;
	struct pms_row *row;
	const struct pms_hook *hook;
	uint64_t argument; /* what items= names */
	uint64_t probes;   /* the thread's `probes` at its entry */
	uint64_t children;
	uint64_t gaps[2];
	uintptr_t foreign_frame; /* the real frame, when `frame` is one of the values above */
	uint64_t foreign_since;
	struct pms_mark marks[];
};

struct pms_thread;

/* How a thread takes its readings. Each releases the guard; `start` returns `result`. */
struct pms_meter {
	uintptr_t (*start)(struct pms_thread *thread, struct pms_call *call, uintptr_t result);
	void (*stop)(struct pms_thread *thread, const struct pms_regs *regs);
};

struct pms_thread {
	/* The fast path. layout.h tells the trampolines of some. */
	uint64_t epoch;
	uintptr_t guard; /* the stack address of the probe that is running, or 0 */
	struct pms_row **slots;
	uint32_t slot_count;
	bool timed;	  /* or else it only counts */
	bool stopped;	  /* it does not even count */
	uint64_t pending; /* calls that were only counted, and are not yet in `overhead` */
	struct pms_call *top, *last;
	uintptr_t stack_low;
	size_t call_size;
	const volatile uint32_t *gate; /* 0 when the next entry has to see whose turn it is */
	uint64_t probes;	       /* measured calls that have returned */
	bool clock_only;	       /* and that clock is the CPU's ticks */
	bool detailed;
	uint32_t timed_slots;	       /* `slot_count`, or 0 unless it is timed */
	uint32_t idle_at, hardware_at; /* among a row's words */
	struct pms_meter meter;
	/* Each column over all finished calls, none counted twice. Its growth is a call's children.
	 */
	uint64_t consumed[PMS_COLUMNS_MAX];
	/* What the library has spent off the usual path, which is taken out of every reading. */
	uint64_t overhead[PMS_COLUMNS_MAX];

	struct pms_call *bottom; /* no call: it stands for the end of the stack */
	struct pms_row **cache;	 /* in front of `rows` */
	uint32_t cache_mask;
	struct pms_sampler {
		uint32_t period, countdown;
		uint64_t random;
		/* The outermost call that is going unmeasured */
		uintptr_t frame, site;
		bool keeps_frame_pointer;
	} sampler;

	unsigned columns;
	const struct pms_costs *costs;
	uint64_t fine_overhead[PMS_COLUMNS_MAX]; /* with PMS_COST_FRACTION more bits */
	struct pms_reading reading, paused_at;
	bool paused;	  /* `paused_at` holds a reading */
	bool missed;	  /* the active group was off the PMU during the last call */
	bool calibrating; /* this is no thread's own state */
	unsigned waits;
	uint64_t turn_ends;

	struct pms_whole {
		struct pms_row *row;
		uint64_t began, probes, children;
		uint64_t total[PMS_COLUMNS_MAX], self[PMS_COLUMNS_MAX];
		bool is_final;
	} whole;

	struct pms_row_entry *rows; /* uthash */
	unsigned keys;
	struct pms_pool pool;
	struct pms_walker *walker;

	uint64_t fork_generation;
	struct pms_thread_record *record;
	pms_ref record_ref;
	int tid;
	bool exiting;
	struct pms_thread *prev, *next;
	void *mapping; /* begins with the spare stack */
	struct pms_counters counters;
};

/* The thread's state, or a stand-in whose epoch never matches. Never NULL. */
extern PMS_HIDDEN PMS_TLS struct pms_thread *pms_self;

/* Under these stand-ins, hooked calls are counted with no thread, or not at all. */
extern PMS_HIDDEN struct pms_thread pms_thread_counting, pms_thread_muted;

/* Context: setup. */
void pms_threads_init(void);

/* The thread's state if it has one in this process, or else NULL. No system call. */
PMS_INLINE struct pms_thread *pms_thread_existing(void)
{
	struct pms_thread *thread = pms_self;

	return thread->fork_generation && thread->fork_generation == pms_process.fork_generation
		       ? thread
		       : NULL;
}

/* All zeros but for its layout, or NULL. */
struct pms_thread *pms_thread_map(void);
void pms_thread_unmap(struct pms_thread *thread);
/* Creates the state, or acts on a new epoch. NULL when this call cannot have any. */
struct pms_thread *pms_thread_refresh(void);
/* For a thread that is about to share its thread-local storage with another. */
void pms_thread_abandon(void);
