/* One event, as `perf stat -e` spells it. Context: setup. */
#pragma once

#include "events/pmus.h"

/* The `problem` of an event whose PMU this machine lacks. It is not reported as a mistake. */
extern const char pms_spelling_no_pmu[];

/*
 * Fills in the event's name, and its code or its `problem`. The problem is pms_pfm_wanted if only
 * libpfm4 could know the name. `text` is shorter than PMS_SPELLING_MAX.
 */
void pms_spelling_encode(struct pms_event *event, const char *text, struct pms_pmus *pmus);
/* Given an event's type and config, sets its scope, role and default privilege levels. */
void pms_spelling_classify(struct pms_event *event, struct pms_pmus *pmus);
/* Like strcspn(), but ignores `ends` between slashes, as in cpu/event=1,umask=2/. */
size_t pms_spelling_length(const char *text, const char *ends);
