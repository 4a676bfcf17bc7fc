/* What `run` and `attach` do before they touch the program. */
#pragma once

#include "events/events.h"

/* Names the run, parses the PMSHIM_ variables and makes the report's directory. Returns false after
 * printing each mistake. */
bool prepare_run(struct pms_settings *settings, struct pms_event_list *events,
		 struct pms_parser *parser);
/* The path, relative to the directory if it lies in that. */
const char *prepare_shortened(const char *path, const char *directory);
