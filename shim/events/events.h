/*
 * events turns PMSHIM_BUNDLE and PMSHIM_EVENTS into a list of events with their perf codes. It
 * opens no counter: counters/schedule.h does that.
 *
 * An event's spelling is its text as `perf stat -e` takes it. spelling.h encodes one, from the
 * kernel's generic names (generic.h), from sysfs (pmus.h) or, failing those, with libpfm4 (pfm.h).
 * A bundle (bundle.h) is a file of events and metrics (formula.h) for each family of CPUs
 * (family.h). Context: setup.
 */
#pragma once

#include "config/settings.h"
#include "events/event.h"

#define PMS_DEFAULT_BUNDLE "inst-and-clock"

/*
 * Fills in the list. `bundles` and `events` may be NULL. An event that cannot be encoded stays in
 * the list, with `problem` set. PMSHIM_BUNDLE_PATH and LIBPFM_* are read from `environment`.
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
