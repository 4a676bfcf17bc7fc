/* PMSHIM_BUNDLE and PMSHIM_EVENTS: which events to read, and their codes. */
#pragma once

#include "config/settings.h"

#define PMS_COUNTERS_MAX 12 /* read at once */
#define PMS_CHOSEN_MAX 48
#define PMS_EVENTS_MAX 64 /* in a report, with time */
#define PMS_CORE_KINDS_MAX 4
#define PMS_EVENT_NAME_MAX 128
#define PMS_SPELLING_MAX 512
#define PMS_DEFAULT_BUNDLE "inst-and-clock"

enum pms_event_role {
	PMS_EVENT_PLAIN,
	PMS_EVENT_SLOTS, /* Intel's fixed counter of pipeline slots */
	PMS_EVENT_SHARE, /* a byte of its metrics register: a share of those slots, out of 255 */
};

enum pms_event_scope {
	PMS_SCOPE_CORE,	  /* on a core's PMU */
	PMS_SCOPE_KERNEL, /* any other that follows a thread: software, tracepoints, msr */
	PMS_SCOPE_SYSTEM, /* an uncore unit's. Only `pmshim run` counts these */
};

/* The parts of a perf_event_attr that name an event, and how it has to be read. */
struct pms_event_code {
	uint32_t type;
	uint64_t config, config1, config2;
	bool user, kernel;
	bool any_core; /* generic or raw, and so opened on each kind of core */
	uint8_t scope; /* enum pms_event_scope */
	uint8_t role;  /* enum pms_event_role */
	uint8_t share_byte;
};

struct pms_event {
	char name[PMS_EVENT_NAME_MAX];
	struct pms_event_code code;
	bool in_nanoseconds;
	/* NULL once `code` is filled in, or else the cause and the next step. */
	const char *problem;
	bool is_mistake; /* the problem is the user's, and has had a complaint */
	bool is_named;	 /* by name= */
	const char *spelling;
	const char *origin; /* the variable, or FILE:LINE; NULL in a built-in bundle */
	/* The one PMU that it is for, or NULL. With PMS_SCOPE_SYSTEM, it stands for all its units.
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
	 * Events that are best read together, a bit each: a bundle's, or a {group}. One that has a
	 * share also has its slots. An event may be in several sets, or in none.
	 */
	uint64_t sets[PMS_CHOSEN_MAX];
	unsigned set_count;
	/* The types of the cores' PMUs where there are several kinds; otherwise none. */
	uint32_t core_types[PMS_CORE_KINDS_MAX];
	unsigned core_kinds;
	struct pms_metric *metrics;
	/* A line for each bundle that has nothing for this CPU. That is no mistake of the user's.
	 */
	const char *notes[PMS_CHOSEN_MAX];
	unsigned note_count;
	bool timed;  /* false for the bundle `calls` */
	bool chosen; /* not the default */
};

/*
 * Either text may be NULL. An event with no code stays in the list, with its problem.
 * `environment` has PMSHIM_BUNDLE_PATH, and libpfm4's LIBPFM_*.
 */
void pms_events_parse(struct pms_event_list *list, const char *bundles, const char *events,
		      char **environment, struct pms_parser *parser);

/* The same, for the values of PMSHIM_BUNDLE and PMSHIM_EVENTS. */
static inline void pms_events_from_settings(struct pms_event_list *list,
					    const struct pms_settings *settings, char **environment,
					    struct pms_parser *parser)
{
	pms_events_parse(list, settings->values[PMS_SET_BUNDLE], settings->values[PMS_SET_EVENTS],
			 environment, parser);
}
