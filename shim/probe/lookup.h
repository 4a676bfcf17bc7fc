/*
 * Finds or adds the row for an entry, when the thread's index does not have it. Context: hot path.
 */
#pragma once

#include "probe/probe.h"
#include "thread/state.h"

/*
 * While paused. It enters the row in the index, and keeps the items for the call that may open.
 * This and the next return NULL when there is no memory for a new row.
 */
struct pms_row *pms_lookup_row(struct pms_thread *thread, const struct pms_probe *probe,
			       const struct pms_regs *regs);
/* For a signal handler that has interrupted another probe, perhaps in the middle of a search. */
struct pms_row *pms_lookup_row_in_handler(struct pms_thread *thread, const struct pms_probe *probe,
					  const struct pms_regs *regs);
/* For /outer: whether a call of the scope, or of another with the same rows, is open. */
bool pms_lookup_is_inside_itself(const struct pms_thread *thread, const struct pms_scope *scope);
