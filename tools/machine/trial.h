/* Finds out what can be counted on this machine, by trying. */
#pragma once

#include "events/events.h"

/* Gives each event the cause and the next step, or NULL if it counts. */
void trial_run(const struct pms_event_list *list, const char **problems);
