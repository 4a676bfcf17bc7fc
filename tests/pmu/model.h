/* The simulated PMU and the perf events on it, as the kernel shows them to user space. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "run.h"

/* The types of the PMUs of a hybrid machine. Those from UNCORE_TYPES on count 1000 for each read.
 */
enum { FIRST_CORE_TYPE = 4, SECOND_CORE_TYPE = 10, UNCORE_TYPES = 100 };

/* The CPU time of one instruction, which is about what it takes to step through one. */
#define STEP_NS 4000

struct event {
	struct event *next, *leader;
	struct thread *thread; /* NULL once that has gone */
	uint64_t id, read_format;
	unsigned weight; /* counts for each instruction */
	enum { PLAIN, BRANCHES, SLOTS, SHARE, UNCORE } kind;
	unsigned core, share;
	bool enabled, pinned, counting, readable;
	bool evicted;		/* it is pinned, and once did not fit */
	bool counts_hypervisor; /* it was opened without exclude_hv */
	uint64_t count, time_enabled, time_running;
	uint32_t counter;
	int64_t offset;

	/* The memfd that stands in for it, and what keeps it alive in its process. */
	ino_t inode;
	struct perf_event_mmap_page *page;
	pid_t process;
	int descriptors;
	uintptr_t mapped_at;
};

struct thread {
	struct thread *next;
	pid_t tid, process;
	struct event *events;
	bool off_pmu, half_off_pmu;
	bool stalled, at_a_branch, migrates_at_read;
	unsigned core, turn;
	uint64_t retired, next_churn, next_turn, reads_in_turn;
	uint64_t cpu_time;
	uint64_t slots, shares[8]; /* since the registers were zeroed */

	/* For the tracer. */
	bool started, stepping;
	uintptr_t rip;
	long pending; /* a system call whose result is awaited, or -1 */
	struct event *subject;
	uint64_t arguments[2];
	struct run run;
};

extern struct thread *threads;

extern struct machine {
	unsigned counters, width;
	unsigned churn; /* disturb a thread's events about every this many instructions */
	unsigned turn;	/* instructions, when groups have to take turns */
	unsigned held;	/* counters, as the watchdog holds one */
	unsigned held_on_first_kind;
	unsigned turn_reads; /* a turn also ends after this many rdpmc */
	unsigned trap_ns;    /* what a hypervisor adds to each rdpmc */
	unsigned migrate_at_open;
	bool hybrid, lacks_slots;
	unsigned page_limit; /* as RLIMIT_MEMLOCK would */
	bool deny_user_reads;
	bool hide_indexes; /* the way in which arm64 denies them: a page invites, and names no
			      counter */
	int open_error;
	bool fails_software;
} machine;

extern struct statistics {
	uint64_t opens, rdpmc, bad_rdpmc, reads, system_calls, churns, wraps;
	uint64_t first_opens; /* of an event while there was no other */
} statistics;

/* NULL with the errno in *error. The event is not on its thread until model_attach(). */
struct event *model_open(struct thread *thread, const struct perf_event_attr *attr,
			 struct event *leader, int *error);
void model_attach(struct event *event);
void model_enable(struct event *leader, bool enabled);
void model_reset(struct event *event);
/* Call it after a descriptor or the mapping has gone. */
void model_release_if_unused(struct event *event);
void model_end_thread(struct thread *thread);
void model_set_off_pmu(struct thread *thread, bool off);

void model_migrate(struct thread *thread);
void model_hold_counters(struct thread *thread);

/* Whether the thread's instructions have to be counted. */
bool model_is_counting(const struct thread *thread);
/* How many instructions the thread can retire before its pages change. */
uint64_t model_undisturbed(const struct thread *thread);
void model_retire(struct thread *thread);
/* Runs and retires the instruction. False when it would fault. */
bool model_rdpmc(struct thread *thread, uint32_t counter, uint64_t *value);
/* Fills in what read() gives, and returns the number of words. */
unsigned model_read(struct event *event, uint64_t *words);
