/* One event, as `perf stat -e` spells it. Context: setup. */
#pragma once

#include "events/pmus.h"

/* The problem of an event whose PMU this machine lacks. That is no mistake. */
extern const char pms_spelling_no_pmu[];

/*
 * Fills in the event's name and code, or its problem. That is pms_pfm_wanted for a name that only
 * libpfm4 may know. The text is shorter than PMS_SPELLING_MAX.
 */
void pms_spelling_encode(struct pms_event *event, const char *text, struct pms_pmus *pmus);
/* For an event that has its type and config: works out how it has to be read. */
void pms_spelling_classify(struct pms_event *event, struct pms_pmus *pmus);
/* The length of the spelling that the text begins with. Between slashes, nothing ends it. */
size_t pms_spelling_length(const char *text, const char *ends);
