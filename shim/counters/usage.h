/* Software events taken from getrusage(), for when perf_event_open is not allowed. */
#pragma once

#include "events/events.h"

enum pms_usage_kind {
	PMS_USAGE_NONE,
	PMS_USAGE_SWITCHES,
	PMS_USAGE_FAULTS,
	PMS_USAGE_MINOR_FAULTS,
	PMS_USAGE_MAJOR_FAULTS,
	PMS_USAGE_CPU_TIME,
};

enum pms_usage_kind pms_usage_kind_of(const struct pms_event_code *code);
/* Context: hot path. Reads one value for each kind. False if getrusage() fails. */
bool pms_usage_read(const uint8_t *kinds, unsigned count, uint64_t *values);
