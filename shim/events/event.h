/* The types that describe an event, and the list of the chosen events. */
#pragma once

#include "rt/base.h"

#define PMS_COUNTERS_MAX 12 /* events in one perf group */
#define PMS_CHOSEN_MAX 48
#define PMS_EVENTS_MAX 64 /* in a report, with time */
#define PMS_CORE_KINDS_MAX 4
#define PMS_EVENT_NAME_MAX 128
#define PMS_SPELLING_MAX 512

enum pms_event_role {
	PMS_EVENT_PLAIN,
	PMS_EVENT_SLOTS, /* Intel's fixed counter of pipeline slots */
	PMS_EVENT_SHARE, /* a byte of PERF_METRICS: a fraction of the slots, out of 255 */
};

enum pms_event_scope {
	PMS_SCOPE_CORE,	  /* on a core's PMU */
	PMS_SCOPE_KERNEL, /* per-thread, but not on the core: software, tracepoints, msr */
	PMS_SCOPE_SYSTEM, /* on an uncore PMU; only `pmshim run` counts these */
};

/* The parts of a perf_event_attr that name an event, and how it has to be read. */
struct pms_event_code {
	uint32_t type;
	uint64_t config, config1, config2;
	bool user, kernel;
	bool any_core; /* on a hybrid CPU, it is opened on every kind of core */
	uint8_t scope; /* enum pms_event_scope */
	uint8_t role;  /* enum pms_event_role */
	uint8_t share_byte;
};

struct pms_event {
	char name[PMS_EVENT_NAME_MAX];
	struct pms_event_code code;
	bool in_nanoseconds;
	/* Why the event cannot be counted, as a message for the user. NULL if `code` is valid. */
	const char *problem;
	bool is_mistake; /* the problem is a mistake in the settings, already reported */
	bool is_named;	 /* `name` was given by a name= term */
	const char *spelling;
	const char *origin; /* the variable, or FILE:LINE; NULL in a built-in bundle */
	/*
	 * The PMU that it is bound to, or NULL. With PMS_SCOPE_SYSTEM this is a name such as
	 * uncore_imc, which covers every numbered unit.
	 */
	const char *pmu;
};

struct pms_metric {
	struct pms_metric *next;
	const char *bundle, *name, *unit, *formula, *help;
};

struct pms_event_list {
	struct pms_event events[PMS_CHOSEN_MAX];
	unsigned count;
	/*
	 * Bit masks over `events`, of those that should share a perf group: a bundle's, or a
	 * {group}. A set with a PMS_EVENT_SHARE also has a PMS_EVENT_SLOTS. An event may be in
	 * several sets, or in none.
	 */
	uint64_t sets[PMS_CHOSEN_MAX];
	unsigned set_count;
	/* On a hybrid CPU, the perf type of the PMU of each kind of core. Otherwise empty. */
	uint32_t core_types[PMS_CORE_KINDS_MAX];
	unsigned core_kinds;
	struct pms_metric *metrics;
	/* A note for the report on each bundle that has no events for this CPU. */
	const char *notes[PMS_CHOSEN_MAX];
	unsigned note_count;
	bool timed;  /* false for the bundle `calls` */
	bool chosen; /* false if the default bundle was used */
};
