/* What the whole library shares: the settings, the arena, the locks, and messages. */
#pragma once

#include "arch/arch.h"
#include "config/settings.h"
#include "rt/lock.h"
#include "segment/arena.h"
#include "segment/live.h"

/* The kernel wipes this page in a child, however it was forked. That also frees the locks. */
struct pms_process {
	/* A probe goes the slow way when its thread's copy differs. 0 in a child until it adopts.
	 */
	uint64_t epoch;
	/* Differs between a process and its ancestors, to tell inherited thread state. */
	uint64_t fork_generation;
	int pid;
	bool stopped;	   /* the last report has been started */
	int segment_error; /* that is yet to be told */
	bool dying;	   /* of a signal */

	/* Returns on foreign stacks that found no open call to match. probe/nesting.c counts them.
	 */
	_Alignas(PMS_CACHE_LINE) uint64_t orphans;

	/* Take them in this order. */
	_Alignas(PMS_CACHE_LINE) struct pms_lock ending_lock;
	struct pms_lock module_lock, arena_lock;
} __attribute__((aligned(PMS_ARCH_PAGE_MAX)));

extern PMS_HIDDEN struct pms_process pms_process;
extern PMS_HIDDEN struct pms_settings pms_settings;

/* Context: setup. Messages work after the first; the second is false without memory. */
void pms_process_remember_stderr(void);
bool pms_process_start(void);

/* True in a child that runs in its parent's memory, as after vfork: it must change nothing. */
bool pms_process_is_borrowed(void);
/*
 * Signals blocked. In a forked child, starts its own report if that has not been done. Until then
 * the arena is the parent's, and nothing may write to it. False if it still is.
 */
bool pms_process_adopt(void);

PMS_INLINE uint64_t pms_process_epoch(void)
{
	return pms_load(&pms_process.epoch) + pms_load(&pms_live.control.commands);
}

/* Makes every thread's next probe look for news. */
void pms_process_bump_epoch(void);

/* Tells the user, once, if the segment could not be created or has run out of room. */
void pms_process_check_segment(void);

/* Takes the arena lock. */
pms_ref pms_process_add_text(const char *text);

/* Context: any. Each is one line, of a subject, a cause and a next step. */
PMS_PRINTF(1) void pms_warn(const char *format, ...);  /* on stderr and in the report */
PMS_PRINTF(1) void pms_say(const char *format, ...);   /* on stderr */
PMS_PRINTF(1) void pms_note(const char *format, ...);  /* in the report */
PMS_PRINTF(1) void pms_debug(const char *format, ...); /* on stderr, with PMSHIM_LOG=debug */

/* Things that went unmeasured for want of a resource. */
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

/* Warns the first time that a process loses something in this way. */
void pms_process_lose(enum pms_loss loss, const char *line);
