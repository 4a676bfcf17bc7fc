/*
 * The segment is a shared memory file in which a process keeps all its measurements, so that the
 * tool can read them while it runs or after it is killed.
 *
 * records.h and row.h define the contents, arena.h allocates them, and report.h writes them as
 * JSON. This header creates the segment, and has the library's side of the protocol with the tool.
 */
#pragma once

#include "arch/arch.h"
#include "segment/arena.h"
#include "segment/request.h"

/*
 * A second mapping of the segment's first page, at a fixed address, so that a probe can read
 * `commands` without loading a pointer.
 */
extern PMS_HIDDEN union pms_live {
	struct pms_control control;
	_Alignas(PMS_ARCH_PAGE_MAX) char page[PMS_ARCH_PAGE_MAX];
} pms_live;

/* Hold the arena lock to add to it. */
extern PMS_HIDDEN struct pms_arena pms_arena;
/* The start of the arena. NULL in a process that is not being profiled. */
extern PMS_HIDDEN struct pms_header *pms_header;

/*
 * Creates this process's arena or, with `inherited`, a forked child's own copy. Returns false if
 * there is no memory. If the arena had to be private, *segment_error gets the cause, as -errno.
 */
bool pms_live_begin(bool inherited, int *segment_error);
/* Returns the tool's new request for events, or NULL if there is none. Needs the arena lock. */
const struct pms_request *pms_live_take_request(void);
/* Unpacks a request that came by another way, and returns a copy that lasts until the next. */
struct pms_request *pms_live_keep_request(const struct pms_request *packed);
/* Whether `pmshim attach` is waiting to read the segment once this process has ended. */
bool pms_live_is_collected(void);

/*
 * Call these around moving or freeing rows, with the arena lock. The first returns false while the
 * tool is reading rows: then leave them alone, and do not call the second.
 */
bool pms_live_begin_moving(void);
void pms_live_end_moving(void);
/*
 * Call this before writing a report, and pms_live_end_moving() after it. It waits a while for the
 * tool to finish reading. With `for_good`, it also marks the process as ended.
 */
void pms_live_begin_report(bool for_good);
/* Whether the tool could write the report, if this process does not. */
bool pms_live_can_be_recovered(void);
/* Removes the segment, once the report has its final name or if none is due. */
void pms_live_discard(void);

/* Call this before the process changes its user id to `owner`. It does nothing for -1. */
void pms_live_prepare_for_owner(int owner);
/*
 * Removes the segments that other processes could not, having lost sight of /dev/shm. Each process
 * that is about to do the same calls it, so those never pile up.
 */
void pms_live_remove_reported(void);
