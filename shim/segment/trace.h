/* A trace is one slow call, with the measured calls inside it. */
#pragma once

#include "segment/row.h"

#define PMS_TRACE_SIZE (16 * PMS_KIB)

/* A call, or the sum of several short ones. Its cells are without the probes' cost. */
struct pms_traced_call {
	pms_ref row;	/* 0 for a sum */
	pms_ref hook;	/* 0 for a sum of several hooks' calls */
	uint64_t count; /* of a sum's calls */
	uint64_t after; /* the ticks from the start of the slow call to its own */
	uint16_t depth;
	uint8_t lanes[PMS_SOURCES]; /* those that measured it, or 0 */
	struct pms_cell cells[];
};

/* Its calls follow it in the order in which they ended, so the slow call is the last. */
struct pms_trace {
	uint32_t sequence; /* odd while it is being written */
	pms_ref setup;
	int32_t tid;
	uint16_t call_count, columns;
	uint64_t ended_ns; /* since 1970. The trace is unused if this is before `started_ns` */
	uint64_t time;	   /* in ticks */
	uint64_t last_reading;
	uint64_t unlisted; /* calls inside it that are not even in a sum */
};

static inline size_t pms_traced_call_size(unsigned columns)
{
	return sizeof(struct pms_traced_call) + columns * sizeof(struct pms_cell);
}

static inline size_t pms_trace_capacity(unsigned columns)
{
	return (PMS_TRACE_SIZE - sizeof(struct pms_trace)) / pms_traced_call_size(columns);
}

static inline struct pms_traced_call *pms_trace_call(const struct pms_trace *trace,
						     unsigned columns, size_t index)
{
	return (struct pms_traced_call *)((char *)(trace + 1) +
					  index * pms_traced_call_size(columns));
}

/* The trace at this index of the header, or NULL if there is none since the last reset. */
static inline struct pms_trace *pms_trace_at(const struct pms_arena *arena,
					     const struct pms_header *header, unsigned index)
{
	struct pms_trace *trace =
		pms_arena_at(arena, pms_acquire(&header->traces[index]), PMS_TRACE_SIZE);

	return trace && trace->ended_ns >= header->started_ns ? trace : NULL;
}
