/* Process-wide state: the settings, the locks, the detection of forks, and messages. */
#pragma once

#include "arch/arch.h"
#include "config/settings.h"
#include "rt/lock.h"
#include "segment/arena.h"
#include "segment/live.h"

/*
 * The kernel zeroes this page in a forked child (MADV_WIPEONFORK), which also releases the locks.
 */
struct pms_process {
	/*
	 * Changes whenever the threads must update their state: a probe takes the slow path if its
	 * thread's copy differs. It is 0 in a forked child until pms_process_adopt().
	 */
	uint64_t epoch;
	/*
	 * Differs from that of every ancestor, so that state inherited through fork can be
	 * recognized.
	 */
	uint64_t fork_generation;
	int pid;
	bool stopped;	   /* the final report has been started */
	int segment_error; /* why the segment could not be created, until that is reported */
	bool dying;	   /* a thread is handling a fatal signal */

	/*
	 * How many returns on coroutine stacks matched no open call of their thread. The call may
	 * be open in another thread, so each thread checks its own when this changes
	 * (probe/nesting.c).
	 */
	_Alignas(PMS_CACHE_LINE) uint64_t orphans;

	/* Take the locks in the order in which they are declared. */
	_Alignas(PMS_CACHE_LINE) struct pms_lock ending_lock;
	struct pms_lock module_lock, arena_lock;
} __attribute__((aligned(PMS_ARCH_PAGE_MAX)));

extern PMS_HIDDEN struct pms_process pms_process;
extern PMS_HIDDEN struct pms_settings pms_settings;

/*
 * Context: setup. Messages can be printed once pms_process_remember_stderr() has run.
 * pms_process_start() creates the arena, and returns false if there is no memory.
 */
void pms_process_remember_stderr(void);
bool pms_process_start(void);

/*
 * True in a child that shares its parent's memory, as after vfork. Such a child must change
 * nothing.
 */
bool pms_process_is_borrowed(void);
/*
 * Gives a forked child an arena of its own, unless it has one. Until then the child maps its
 * parent's arena, and must not write to it. Returns whether the arena may be written. Needs signals
 * blocked.
 */
bool pms_process_adopt(void);

PMS_INLINE uint64_t pms_process_epoch(void)
{
	return pms_load(&pms_process.epoch) + pms_load(&pms_live.control.commands);
}

/* Makes every thread's next probe take the slow path and update the thread's state. */
void pms_process_bump_epoch(void);

/*
 * Call this after changing the header's events, so that a child that is forked later has the
 * change. Needs signals blocked.
 */
void pms_process_remember_events(void);

/* Tells the user, once, if the segment could not be created or has run out of room. */
void pms_process_check_segment(void);

/* Copies a string into the arena, taking the arena lock. Returns 0 if there is no room. */
pms_ref pms_process_add_text(const char *text);

/* Context: any. A message is one line that gives a subject, a cause and a next step. */
PMS_PRINTF(1) void pms_warn(const char *format, ...);  /* on stderr and in the report */
PMS_PRINTF(1) void pms_say(const char *format, ...);   /* on stderr */
PMS_PRINTF(1) void pms_note(const char *format, ...);  /* in the report */
PMS_PRINTF(1) void pms_debug(const char *format, ...); /* on stderr, with PMSHIM_LOG=debug */

/* Collects this thread's messages in `lines` instead of printing them, until it is given NULL. */
struct pms_text;
void pms_process_divert_messages(struct pms_text *lines);

/* The shortages that can leave something unmeasured. */
enum pms_loss {
	PMS_LOSS_SITES,
	PMS_LOSS_DEPTH,
	PMS_LOSS_MEMORY,
	PMS_LOSS_KEYS,
	PMS_LOSS_USER_READS,
	PMS_LOSS_COUNTERS,
	PMS_LOSS_CALIBRATION,
	PMS_LOSS_SEGMENT,
	PMS_LOSSES,
};

/* Prints `line` as a warning, once per process for each kind of loss. */
void pms_process_lose(enum pms_loss loss, const char *line);
