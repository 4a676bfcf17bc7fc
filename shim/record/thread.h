/* A thread's private state, and how a probe finds it. */
#pragma once

#include "counters/counters.h"
#include "process.h"
#include "record/probe.h"
#include "rt/pool.h"

#define PMS_DEPTH_MAX 4096
#define PMS_NO_EPOCH UINT64_MAX
#define PMS_SPARE_STACK (32 * PMS_KIB)

/* One event at the entry of a call. */
struct pms_mark {
	uint64_t start;
	uint64_t consumed; /* the thread's `consumed` then */
	uint64_t gap;
};

/* Values of `frame` for a call that is not on the thread's own stack. */
enum { PMS_FRAME_FOREIGN, PMS_FRAME_SIGNAL };

/* An open call. These serve statistics only: no return depends on them. */
struct pms_call {
	uintptr_t frame;
	uintptr_t thunk;
	struct pms_row *row;
	const struct pms_hook *hook;
	uint64_t argument;	 /* the one that items= names */
	uintptr_t foreign_frame; /* the real frame, when `frame` is one of the values above */
	struct pms_mark marks[];
};

struct pms_thread;

/* How a thread takes its readings. Each releases the guard; `start` returns `result`. */
struct pms_meter {
	uintptr_t (*start)(struct pms_thread *thread, struct pms_call *call, uintptr_t result);
	void (*stop)(struct pms_thread *thread, const struct pms_regs *regs);
};

struct pms_thread {
	/* The fast path */
	uint64_t epoch;
	uintptr_t guard; /* the stack address of the probe that is running, or 0 */
	struct pms_call *top, *last;
	uintptr_t stack_low;
	struct pms_row **slots;
	uint32_t slot_count;
	bool clock_only; /* and that clock is the CPU's ticks */
	size_t call_size;
	struct pms_meter meter;
	/* Each event over all finished calls, none counted twice. Its growth is a call's children.
	 */
	uint64_t consumed[PMS_EVENTS_MAX];

	unsigned columns, unread;
	struct pms_counters counters;
	struct pms_reading readings[PMS_EVENTS_MAX], detour_start[PMS_EVENTS_MAX];
	struct pms_call *bottom; /* no call: it stands for the end of the stack */

	struct pms_row_entry *rows; /* uthash */
	unsigned keys;
	struct pms_pool pool;

	uint64_t lineage;
	struct pms_thread_record *record;
	pms_ref record_ref;
	bool exiting;
	struct pms_thread *prev, *next;
	void *mapping; /* begins with the spare stack */
	size_t mapping_size;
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

	return thread->lineage && thread->lineage == pms_process.lineage ? thread : NULL;
}

/* Creates the state, or acts on a new epoch. NULL when this call cannot have any. */
struct pms_thread *pms_thread_refresh(void);
/* With signals blocked: in a forked child, starts its own report if that has not been done. */
void pms_threads_adopt(void);
/* For a thread that is about to share its thread-local storage with another. */
void pms_thread_abandon(void);
