/* What the arena holds: all that a report says, linked by offset. */
#pragma once

#include "common/events.h"

/* An offset into the arena, or 0 for none. Strings are referred to this way too. */
typedef uint32_t pms_ref;

/* Every record on a list begins with the pms_ref of the next. */
struct pms_list {
	pms_ref first, last;
};

struct pms_text_record {
	pms_ref next, text;
};

struct pms_event_record {
	pms_ref name;
	pms_ref source;	  /* how it is read; 0 when it is not supported */
	pms_ref reason;	  /* why not in a better way, or not at all */
	pms_ref if_still; /* the reason to call it not supported, should it never move */
	uint8_t column;	  /* its place in a row's sums */
	bool in_nanoseconds, in_ticks;
};

struct pms_module_record {
	pms_ref next, name, path, build_id;
	uint32_t id;
};

enum pms_method { PMS_METHOD_REFUSED, PMS_METHOD_INLINE, PMS_METHOD_GOT, PMS_METHOD_ENTRY_ONLY };

struct pms_hook_record {
	pms_ref next, name, symbol, reason;
	uint32_t id, module_id;
	uint64_t address; /* as in the file */
	/* Entries that no thread could take. The one count that threads share, so it is atomic. */
	uint64_t strays;
	uint8_t method;	  /* enum pms_method */
	uint8_t key_kind; /* enum pms_key_kind */
	bool has_items;
};

/* An item of PMSHIM_SYMBOLS that asks for functions. */
struct pms_pattern_record {
	pms_ref next, text;
	pms_ref advice; /* when it matched nothing */
	bool matched;
};

/* One event of one row. docs/report.md defines the fields. */
struct pms_sums {
	uint64_t measured, outer, total, self;
	uint64_t items, idle, idle_total;
};

enum {
	PMS_ROW_KEYED = 1,
	PMS_ROW_OVERFLOW = 2, /* takes the keys past the limit */
	PMS_ROW_UNLOADED = 4, /* its callee is gone, and the address may be another's by now */
};

/* A call with only the clock and no items touches just the first cache line. */
struct pms_row {
	pms_ref next, hook;
	pms_ref callee; /* the name of `key`, filled in late */
	uint16_t flags;
	uint16_t open; /* calls now running */
	uint64_t key, calls;
	struct pms_sums sums[];
};

enum pms_thread_state {
	PMS_THREAD_FREE, /* the record waits for another thread */
	PMS_THREAD_LIVE,
	PMS_THREAD_EXITED,
	PMS_THREAD_FOLDED, /* the totals of `count` exited threads of one name */
};

struct pms_thread_record {
	pms_ref next;
	struct pms_list rows;
	pms_ref next_free;
	int32_t tid;
	uint32_t state; /* enum pms_thread_state */
	uint64_t count;
	char name[16];
};

/* Things that went unmeasured for want of a resource. */
enum pms_loss {
	PMS_LOSS_SITES,
	PMS_LOSS_DEPTH,
	PMS_LOSS_MEMORY,
	PMS_LOSS_KEYS,
	PMS_LOSS_USER_READS,
	PMS_LOSS_COUNTERS,
	PMS_LOSSES,
};

struct pms_header {
	uint32_t used; /* bytes of the arena */
	uint32_t columns;
	int32_t pid, parent;
	uint64_t run;
	uint64_t started_ns, duration_ns;
	uint64_t clock_ticks, clock_ns; /* the same span in both units */
	pms_ref program, host, kernel, arch, bundle, symbols;
	char cpu[64], ending[32];
	uint32_t event_count;
	struct pms_event_record events[PMS_EVENTS_MAX];
	struct pms_list command, notes, patterns, modules, hooks, threads;
	bool losses[PMS_LOSSES];
};
