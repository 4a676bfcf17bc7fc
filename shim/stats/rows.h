/*
 * A thread's rows: a uthash table keyed by callee. In front of it are a direct slot for each hook
 * with one row, and a cache for the rest.
 */
#pragma once

#include "rt/hash.h"
#include "stats/calls.h"
#include "unwind/peek.h"

#define PMS_KEYS_MAX 131072

struct pms_row_entry {
	struct pms_row *row; /* which is its own key */
	UT_hash_handle hh;
};

PMS_INLINE uint32_t pms_rows_hash(pms_ref hook, pms_ref parent, uint64_t key)
{
	return pms_hash(key + ((uint64_t)parent << 20) + ((uint64_t)hook << 12));
}

PMS_INLINE bool pms_row_is(const struct pms_row *row, pms_ref hook, pms_ref parent, uint64_t key)
{
	return row && row->key == key && row->hook == hook && row->parent == parent;
}

/* What items= names, for the call that is about to go on top. There is room for one too many. */
PMS_INLINE void pms_rows_keep_argument(struct pms_thread *thread, uint64_t argument)
{
	pms_call_above(thread, thread->top)->argument = argument;
}

/*
 * Context: hot path. Both keep the argument. This one gives NULL unless it is a matter of a few
 * instructions.
 */
PMS_INLINE struct pms_row *pms_rows_get_quickly(struct pms_thread *thread,
						const struct pms_hook *hook,
						const struct pms_regs *regs, bool loads)
{
	pms_ref parent = thread->top->row->self & -(pms_ref)hook->follows_paths;
	uint64_t key = pms_regs_argument(regs, hook->key.argument);
	uint64_t items = pms_regs_argument(regs, hook->items.argument);
	uint32_t at;

	if (pms_unlikely(loads) && (pms_peek_loads(&hook->options.keys[0].expr, &key, false) ||
				    pms_peek_loads(&hook->options.items, &items, false)))
		return NULL;
	pms_rows_keep_argument(thread, items);
	key = pms_narrow(&hook->key, key);
	at = pms_rows_hash(hook->record_ref, parent, key) & thread->cache_mask;
	if (pms_likely(pms_row_is(thread->cache[at], hook->record_ref, parent, key)))
		return thread->cache[at];
	return pms_row_is(thread->cache[at ^ 1], hook->record_ref, parent, key)
		       ? thread->cache[at ^ 1]
		       : NULL;
}

/*
 * While paused, or else `nested`: another probe of this thread was interrupted, perhaps in the
 * middle of a search. NULL when there is no memory for a new row.
 */
struct pms_row *pms_rows_get(struct pms_thread *thread, const struct pms_hook *hook,
			     const struct pms_regs *regs, bool nested);
void pms_rows_clear_open(struct pms_thread *thread);
void pms_rows_out_of_memory(void);

/* The rest needs signals blocked. */

/* Empties the slots and the cache. */
void pms_rows_forget_places(struct pms_thread *thread);
struct pms_row *pms_rows_add_totals(struct pms_thread *thread);
/* With the arena lock: adds an exited thread's rows to `totals`, and frees them for reuse. */
bool pms_rows_fold(struct pms_thread *totals, struct pms_thread_record *exited);
/* For a forked child: another thread may have been half-way through the lists of free rows. */
void pms_rows_forget_free(void);
