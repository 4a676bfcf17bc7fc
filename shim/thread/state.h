/*
 * A thread's private state. struct pms_thread is all that the usual probes touch, and the rest is
 * in struct pms_thread_cold. The comment beside each member names the file that changes it.
 */
#pragma once

#include "arch/layout.h"
#include "counters/counters.h"
#include "counters/page_cache.h"
#include "segment/process.h"
#include "stats/log.h"
#include "stats/rows.h"
#include "thread/overhead.h"
#include "thread/stacks.h"

#define PMS_NO_EPOCH UINT64_MAX

/* A reader is the code that takes the readings of a thread's calls. probe/readers.h has them. */
struct pms_reader {
	struct pms_reader_code {
		const void *start, *stop; /* at an entry, and at a return */
	} code;
	uint32_t stop_kind; /* the same as `kind`, but PMS_READER_GENERAL if it keeps a log */
	uint32_t kind;	    /* PMS_READER_NONE, _GENERAL, _CLOCK or _CACHED */
};

/* What the thread's probes do at present. */
struct pms_mode {
	/* An entry is slow unless this is pms_process_epoch(). */
	uint64_t entry_epoch;
	/* A return is slow unless this is pms_process.epoch. The tool's commands can wait. */
	uint64_t return_epoch;
	uint32_t timed_slots; /* the number of slots, or 0 while calls are only counted */
	bool stopped;	      /* calls are not even counted */
};

/* The stack addresses at which a call needs no search for the stack that it is on. */
struct pms_stack_window {
	/* The window reaches from here up to the top call's frame. UINTPTR_MAX if it is empty. */
	uintptr_t low;
	/* All ones if the open calls' frames are sure to be mapped, or else 0. */
	uintptr_t readable;
	uint64_t orphans_seen; /* pms_process.orphans when the open calls were last checked */
};

/* The trampolines know where some of these lie, from arch/layout.h. */
struct pms_thread {
	struct pms_mode mode;		    /* the functions below */
	uintptr_t guard;		    /* probe/guard.h */
	struct pms_row_index index;	    /* stats/index.c */
	struct pms_reader reader;	    /* probe/multiplex.c */
	struct pms_calls calls;		    /* stats/calls.c and the reader */
	struct pms_stack_window window;	    /* probe/nesting.c */
	struct pms_row_shape shape;	    /* probe/multiplex.c */
	struct pms_page_cache page_cache;   /* thread/readings.h */
	uint64_t fork_generation;	    /* thread/thread.c */
	struct pms_thread_cold *cold;	    /* thread/thread.c */
	struct pms_sampler {		    /* probe/sampling.h */
		uint32_t period, countdown; /* under PMSHIM_SAMPLE=N */
		/*
		 * Under PMSHIM_SAMPLE=auto, how many more calls a keyed probe may just count. Below
		 * 0, each such call takes the slow path, which may measure it.
		 */
		int32_t counted_countdown;
		bool is_in_draw; /* that is below 0 only because a drawn call is open */
		uint64_t random;
		uint64_t inner_chance; /* that a call inside another is drawn, out of 2^32 */
	} sampler;
	struct pms_overhead overhead;	   /* thread/overhead.h */
	uint64_t reading[PMS_COLUMNS_MAX]; /* the latest, less the overhead: thread/readings.c */
	struct pms_log log;		   /* stats/log.h */
};

struct pms_thread_cold {
	struct pms_reading_state { /* thread/readings.c */
		/* For each source, its time off the PMU at the last reading that could be used. */
		uint64_t off_pmu[PMS_SOURCES];
		uint64_t page_offsets[PMS_COLUMNS_MAX]; /* the cached ones, and else 0 */
		struct pms_reading raw;
		unsigned unread; /* bit i: the latest reading of source i cannot be used */
		bool paused;
		bool group_was_off; /* since the groups were last looked at */
	} readings;

	struct pms_retries { /* probe/fast.c */
		uintptr_t probe_id;
		unsigned in_this_probe;
		uint64_t at_entries, at_returns;
	} retries;

	struct pms_multiplex { /* probe/multiplex.c */
		bool is_ready; /* the active lane has its costs */
		bool by_clock; /* the thread changes groups itself, at `slice_ends` */
		uint64_t slice_ends;
		unsigned waits;
	} multiplex;

	struct pms_skipped_call { /* the outermost one that is not measured: probe/sampling.h */
		uintptr_t frame, return_address;
		unsigned callees_left;
		bool keeps_frame_pointer;
	} skipped;

	struct pms_depth {   /* probe/depth.c */
		size_t size; /* of the stack of open calls, in bytes */
		unsigned calls_to_refuse;
	} depth;

	struct pms_foreign_walks { /* probe/nesting.c */
		unsigned failures, skips;
	} foreign_walks;

	/* probe/calibrate.c */
	bool is_for_calibration; /* this is no real thread's state */
	struct pms_calibration *calibrations[PMS_LANES_MAX];

	struct pms_totals { /* thread/totals.c */
		struct pms_row *row;
		/* The values of these when the totals began */
		uint64_t clock, children, descendants;
		uint64_t total[PMS_COLUMNS_MAX], outside[PMS_COLUMNS_MAX];
		uint64_t untimed[PMS_COLUMNS_MAX]; /* spent in dropped calls: thread/untimed.c */
		bool is_final;
		/* The row's sequence lock allows one writer, and a report makes a second. */
		struct pms_lock writer;
	} totals;

	struct pms_registry_entry { /* thread/registry.c */
		struct pms_thread_record *record;
		pms_ref record_ref;
		int tid;
		bool exiting;
		struct pms_thread *prev, *next;
	} registry;

	bool lost_a_probe;	   /* a signal handler jumped out of one: probe/nesting.c */
	struct pms_stacks stacks;  /* thread/stacks.c */
	struct pms_row_table rows; /* stats/rows.c */
	struct pms_entry_values *entry_values; /* probe/lookup.c */
	struct pms_walker *walker;	       /* probe/lookup.c */
	struct pms_pool pool;		       /* for all that lives as long as the thread */
	struct pms_counters counters;	       /* counters/counters.c */
};

/* The thread's state, or a stand-in whose epochs never match. Never NULL. */
extern PMS_HIDDEN PMS_TLS struct pms_thread *pms_self;

/*
 * Stand-ins for a thread's state. While pms_self is the first, hooked calls are counted for the
 * process, in no thread's row. While it is the second, they are not counted at all.
 */
extern PMS_HIDDEN struct pms_thread pms_thread_counting, pms_thread_muted;

/* The thread's state if it has one in this process, or else NULL. It makes no system call. */
PMS_INLINE struct pms_thread *pms_thread_existing(void)
{
	struct pms_thread *thread = pms_self;

	return thread->fork_generation && thread->fork_generation == pms_process.fork_generation
		       ? thread
		       : NULL;
}

/* The thread has seen all that the process and the tool have done so far. */
PMS_INLINE void pms_mode_enter_epoch(struct pms_thread *thread)
{
	thread->mode.return_epoch = pms_load(&pms_process.epoch);
	thread->mode.entry_epoch = thread->mode.return_epoch + pms_load(&pms_live.control.commands);
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
}

PMS_INLINE void pms_mode_ask_for_update(struct pms_thread *thread)
{
	thread->mode.entry_epoch = PMS_NO_EPOCH;
}

/* After a change to the thread's reader, or to the number of its slots. */
PMS_INLINE void pms_mode_follow_slots(struct pms_thread *thread)
{
	thread->mode.timed_slots =
		thread->reader.kind == PMS_READER_NONE ? 0 : thread->index.slot_count;
}

/* The size that the stack of open calls has at first. */
#define PMS_CALLS_ROOM (8 * PMS_KIB)

/* Maps a new state, with no counters, rows or record. NULL without memory. */
struct pms_thread *pms_thread_map(void);
void pms_thread_unmap(struct pms_thread *thread);
