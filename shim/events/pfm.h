/* Event names that only libpfm4 knows. */
#pragma once

#include "events/events.h"

/* Values of an event's `problem`: not yet looked up, and not a name at all. */
extern const char pms_pfm_wanted[], pms_pfm_unknown[];

/*
 * Encodes each event whose problem is pms_pfm_wanted. libpfm4 is loaded in a throwaway child, so
 * its 2.7 MB, its heap and its symbols never enter the program, which may have its own copy.
 */
void pms_pfm_encode(struct pms_event_list *list, char **environment);
