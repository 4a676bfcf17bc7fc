/* Finds out what can be counted on this machine, by trying. */
#pragma once

#include "events/events.h"

/* Sets problems[i] to NULL if event i counts, or else to the cause and the next step. */
void trial_run(const struct pms_event_list *list, const char **problems);
