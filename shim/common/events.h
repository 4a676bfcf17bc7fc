/* PMSHIM_BUNDLE and PMSHIM_EVENTS: which events to read, and their codes. */
#pragma once

#include "common/parse.h"

#define PMS_COUNTERS_MAX 12
#define PMS_EVENTS_MAX (PMS_COUNTERS_MAX + 1) /* with time */
#define PMS_EVENT_NAME_MAX 128
#define PMS_DEFAULT_BUNDLE "inst-and-clock"

/* The parts of a perf_event_attr that name an event. */
struct pms_event_code {
	uint32_t type;
	uint64_t config, config1, config2;
	bool user, kernel;
};

struct pms_event {
	char name[PMS_EVENT_NAME_MAX];
	struct pms_event_code code;
	bool in_nanoseconds;
	/* NULL once `code` is filled in, or else the cause and the next step. */
	const char *problem;
};

struct pms_event_list {
	struct pms_event events[PMS_COUNTERS_MAX];
	unsigned count;
	bool timed;  /* false for the bundle `calls` */
	bool chosen; /* not the default */
};

/*
 * Either text may be NULL. An event with no code stays in the list, with its problem.
 * `environment` is for libpfm4, which reads LIBPFM_* from it.
 */
void pms_events_parse(struct pms_event_list *list, const char *bundles, const char *events,
		      char **environment, struct pms_parser *parser);
