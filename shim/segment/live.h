/* The library's side of live control: the segment, and the rules that it shares with the tool. */
#pragma once

#include "arch/arch.h"
#include "segment/arena.h"
#include "segment/request.h"

/* The first page of the arena again, at a fixed address, for the sake of `commands`. */
extern PMS_HIDDEN union pms_live {
	struct pms_control control;
	_Alignas(PMS_ARCH_PAGE_MAX) char page[PMS_ARCH_PAGE_MAX];
} pms_live;

/* Add to it under the arena lock. */
extern PMS_HIDDEN struct pms_arena pms_arena;
/* NULL in a process where the library does nothing. */
extern PMS_HIDDEN struct pms_header *pms_header;

/*
 * Creates this process's arena or, with `inherited`, a forked child's own copy. Returns false if
 * there is no memory. If the arena had to be private, *segment_error gets the cause, as -errno.
 */
bool pms_live_begin(bool inherited, int *segment_error);
/* The request that the tool has made since this was last asked, or NULL. With the arena lock. */
const struct pms_request *pms_live_take_request(void);

/* With the arena lock, around moving rows. False, with nothing to end, while the tool reads them.
 */
bool pms_live_begin_moving(void);
void pms_live_end_moving(void);
/* Before the writing of a report, which ends as moving does. With `for_good`, the tool is turned
 * away and the segment goes. */
void pms_live_begin_report(bool for_good);

/* Before the process takes on another user, or -1 for another root directory. */
void pms_live_prepare_for_owner(int owner);
