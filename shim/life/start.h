/* Starts the library in a process that the tool has attached to. Context: setup. */
#pragma once

#include "events/event.h"

/* Whether the tool loaded the library. No function of libc is interposed then. */
bool pms_start_is_attached(void);

/*
 * Takes the settings from `environment`, and starts the library unless it has been started. No
 * hooks may be in. Returns false after saying why it cannot. Needs the module lock.
 */
bool pms_start_attach(char **environment, const struct pms_event_list *events, const char *bundle);
