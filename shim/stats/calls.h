/*
 * A thread's stack of open calls: the measured calls that have begun and not yet returned. It
 * serves statistics only, so no return depends on it. Context: hot path, with the guard held.
 */
#pragma once

#include "segment/row.h"

#define PMS_DEPTH_MAX 4096

/* What makes a call's return more work than usual. `any` is 0 for most calls. */
union pms_call_traits {
	struct {
		union pms_row_nesting nesting; /* that of its row when it began */
		uint8_t flags;		       /* PMS_CALL_* */
		uint8_t items_spare_bits; /* high bits of the register that are not the items */
		uint8_t missed;		  /* bit i: the events of source i did not cover it */
		uint8_t marks;		  /* PMS_MARK_*. Any of these makes its return a slow one */
	};
	uint64_t any;
};

enum {
	PMS_CALL_HAS_ITEMS = 1,
	PMS_CALL_ITEMS_IN_RESULT = 2,
	PMS_CALL_ITEMS_SIGNED = 4,
	PMS_CALL_HAS_DETAIL = 8,
	PMS_CALL_IS_TAIL = 16,	  /* the call below it jumped to it, and the two return together */
	PMS_CALL_IS_SAMPLED = 32, /* under PMSHIM_SAMPLE=N */
};

enum {
	PMS_MARK_ON_SIGNAL_STACK = 1,
	PMS_MARK_PUBLISHED = 2, /* its time so far is in its row's `open` */
	PMS_MARK_LATE = 4,  /* it is measured although PMSHIM_SAMPLE=auto has dropped its hook */
	PMS_MARK_DRAWN = 8, /* and is a sample, not just the callee of one */
	PMS_MARK_COMPUTES_ITEMS = 16, /* at its return, from the pms_entry_values at `argument` */
};

struct pms_call {
	uintptr_t return_address; /* in its thunk */
	uintptr_t frame;
	union pms_call_traits traits;
	struct pms_row *row;
	/* Measured calls that have returned: directly inside it, and anywhere inside it. */
	uint64_t children, descendants;
	uint64_t argument; /* the value that items= names, unless that is the result */
	bool keeps_frame_pointer;
	struct pms_call_column {
		uint64_t start;	      /* the reading at its entry */
		uint64_t in_children; /* the part of its cost so far that was in measured callees */
	} columns[];
};

struct pms_calls {
	struct pms_call *top;
	struct pms_call *limit;	 /* the stack is full when this is the top */
	struct pms_call *bottom; /* no call, but the parent of the outermost ones */
	size_t call_size;
};

/*
 * The stack takes `size` bytes at `memory`, which are all zeros. It is full until it has columns.
 */
void pms_calls_init(struct pms_calls *calls, void *memory);
/* No call may be open, unless the number of columns stays the same. */
void pms_calls_set_columns(struct pms_calls *calls, size_t size, unsigned columns);

PMS_INLINE struct pms_call *pms_call_below(const struct pms_calls *calls,
					   const struct pms_call *call)
{
	return (struct pms_call *)((uintptr_t)call - calls->call_size);
}

/* There is room above the limit for one call, which can be filled in but not opened. */
PMS_INLINE struct pms_call *pms_call_above(const struct pms_calls *calls,
					   const struct pms_call *call)
{
	return (struct pms_call *)((uintptr_t)call + calls->call_size);
}

PMS_INLINE bool pms_calls_any_open(const struct pms_calls *calls)
{
	return calls->top != calls->bottom;
}

/* From the innermost call to the outermost. */
#define PMS_CALLS_EACH(calls, call)                                                                \
	for (struct pms_call *call = (calls)->top; call != (calls)->bottom;                        \
	     call = pms_call_below(calls, call))

/* Counts a call, and fills in all but its columns. It is open once it has been made the top. */
PMS_INLINE struct pms_call *pms_calls_prepare(struct pms_calls *calls, struct pms_row *row,
					      uintptr_t frame, uintptr_t return_address,
					      uint64_t traits)
{
	struct pms_call *call = pms_call_above(calls, calls->top);

	call->return_address = return_address;
	call->frame = frame;
	call->traits.any = traits | row->nesting.any;
	call->row = row;
	call->children = call->descendants = 0;
	row->nesting.any++;
	pms_barrier();
	pms_arch_increment(&row->calls);
	return call;
}

/* Notes in every open call that the events of this source have missed a part of it. */
PMS_INLINE void pms_calls_miss(struct pms_calls *calls, unsigned source)
{
	PMS_CALLS_EACH(calls, call)
		call->traits.missed |= 1U << source;
}

/* Copies the open calls to `size` bytes at `memory`, where the stack then is. */
void pms_calls_move(struct pms_calls *calls, void *memory, size_t size);

PMS_INLINE size_t pms_calls_depth(const struct pms_calls *calls)
{
	return ((uintptr_t)calls->top - (uintptr_t)calls->bottom) / calls->call_size;
}

/* A dropped call stays counted and is not measured. Its callees pass to the call below it. */
void pms_calls_drop_top(struct pms_calls *calls);
/* The measured calls that have returned since `from` began. It may be the bottom. */
uint64_t pms_calls_descendants(const struct pms_calls *calls, const struct pms_call *from);
