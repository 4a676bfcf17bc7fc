/* Event names that only libpfm4 knows. */
#pragma once

#include "events/event.h"

/* Two values of an event's `problem`: not looked up yet, and unknown to libpfm4 too. */
extern const char pms_pfm_wanted[], pms_pfm_unknown[];

/*
 * Encodes each event whose problem is pms_pfm_wanted. libpfm4 is loaded in a throwaway child, so
 * its 2.7 MB, its heap and its symbols never enter the program, which may have its own copy.
 */
void pms_pfm_encode(struct pms_event_list *list, char **environment);
