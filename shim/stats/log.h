/*
 * PMSHIM_SLOWER_THAN: a thread's log of the calls that have ended inside its open ones, in the
 * order in which they ended. So a call's callees come just before it. The log is emptied when the
 * outermost call ends. Context: hot path, with the guard held.
 */
#pragma once

#include "rt/pool.h"
#include "stats/credit.h"

#define PMS_LOG_ENTRIES 1024

/* A call as it was read, or a sum of short calls from which the probes' cost has been taken. */
struct pms_log_entry {
	union {
		struct pms_row *row;
		pms_ref hook; /* of a sum, or 0 if it has several */
	};
	union pms_log_tag {
		struct {
			uint32_t place; /* the call's offset in the stack of open calls */
			uint8_t lane, missed;
			bool is_sum;
		};
		uint64_t any;
	} tag;
	uint64_t start;
	union {
		uint64_t children;
		uint64_t count; /* of a sum's calls */
	};
	uint64_t descendants;
	struct pms_cell cells[];
};

struct pms_log {
	char *next, *first, *end; /* all NULL unless the thread keeps a log */
	size_t entry_size;
	uint64_t threshold;    /* in ticks: a call that is no longer than this needs no trace */
	union pms_log_tag tag; /* has the lane that is being read */
	char *memory;
	size_t memory_size;
	unsigned columns;
	const struct pms_costs *const *costs; /* by lane */
};

/* Starts an empty log, or with no columns, stops keeping one. False without memory. */
bool pms_log_begin(struct pms_log *log, struct pms_pool *pool, unsigned columns);

PMS_INLINE struct pms_log_entry *pms_log_at(const struct pms_log *log, size_t index)
{
	return (struct pms_log_entry *)(log->first + index * log->entry_size);
}

PMS_INLINE size_t pms_log_length(const struct pms_log *log)
{
	return log->first ? (log->next - log->first) / log->entry_size : 0;
}

/*
 * Adds the call, in a fixed number of instructions. If that returns true, the call may be slow or
 * the log is full, and pms_traces_follow_up() must run before the next call is added.
 */
PMS_INLINE bool pms_log_add(struct pms_log *log, const struct pms_calls *calls,
			    const struct pms_credit *credit, unsigned columns)
{
	const struct pms_call *call = credit->call;
	struct pms_log_entry *entry = (struct pms_log_entry *)log->next;
	uint64_t missed = credit->is_usual ? 0 : call->traits.missed;
	uint64_t time = credit->values[0] - call->columns[0].start;
	char *next = (char *)entry + log->entry_size;

	entry->row = call->row;
	entry->tag.any = log->tag.any + ((uintptr_t)call - (uintptr_t)calls->bottom) +
			 missed * (union pms_log_tag){.missed = 1}.any;
	entry->start = call->columns[0].start;
	entry->children = call->children;
	entry->descendants = call->descendants;
#pragma GCC unroll 5
	for (unsigned i = 0; i < columns; i++) {
		uint64_t elapsed = credit->values[i] - call->columns[i].start;

		entry->cells[i] =
			(struct pms_cell){elapsed - call->columns[i].in_children, elapsed};
	}
	if (pms_unlikely((int64_t)time > (int64_t)log->threshold) ||
	    pms_unlikely(next == log->end)) {
		log->next = next;
		return true;
	}
	log->next = (char *)pms_arch_select((uintptr_t)credit->parent ^ (uintptr_t)calls->bottom,
					    (uintptr_t)log->first, (uintptr_t)next);
	return false;
}

/* The entry's cost in one column, without any probe. */
struct pms_cell pms_log_cost(const struct pms_log *log, const struct pms_log_entry *entry,
			     unsigned column);
/*
 * Makes at most `most` entries of those from `from` up to `to`, by summing the shortest calls. A
 * call that is a negligible part of all their time is summed in any case.
 */
void pms_log_shorten(struct pms_log *log, size_t from, size_t to, size_t most);
/* Leaves at least a quarter of the log free. */
void pms_log_make_room(struct pms_log *log);
/* The top call is about to be dropped, so its callees become its caller's. */
void pms_log_drop_top(struct pms_log *log, const struct pms_calls *calls);

PMS_INLINE void pms_log_clear(struct pms_log *log)
{
	log->next = log->first;
}
