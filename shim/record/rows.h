/* A thread's rows: a uthash table keyed by callee, with a direct slot in front for unkeyed hooks.
 */
#pragma once

#include "record/thread.h"
#include "rt/hash.h"

#define PMS_KEYS_MAX 131072

struct pms_row_key {
	uint64_t key;
	pms_ref hook;
	uint32_t variant; /* the row's flags; for a callee that was unloaded, its name */
};

struct pms_row_entry {
	struct pms_row_key key;
	struct pms_row *row;
	UT_hash_handle hh;
};

/*
 * Context: hot path. `nested` says that another probe of this thread was interrupted, perhaps in
 * the middle of a search. NULL when there is no memory for a new row.
 */
struct pms_row *pms_rows_get(struct pms_thread *thread, const struct pms_hook *hook,
			     const struct pms_regs *regs, bool nested);
void pms_rows_clear_open(struct pms_thread *thread);
void pms_rows_out_of_memory(void);

/* The rest needs signals blocked. */

/* Lets an address that a new module has taken over start a row of its own. */
void pms_rows_forget_unloaded(struct pms_thread *thread);
/* With the arena lock: adds an exited thread's rows to `totals`, and frees them for reuse. */
bool pms_rows_fold(struct pms_thread *totals, struct pms_thread_record *exited);
/* For a forked child: another thread may have been half-way through the list of free rows. */
void pms_rows_forget_free(void);
