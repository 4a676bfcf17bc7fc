/* An encoded list of events, which the tool hands to a running process through its segment. */
#pragma once

#include "events/events.h"

#define PMS_REQUEST_METRICS 128

/* While it is packed, each string pointer holds 1 + its offset in `texts`, or 0 for NULL. */
struct pms_request {
	struct pms_event_list list;
	struct pms_metric metrics[PMS_REQUEST_METRICS];
	unsigned metric_count;
	char bundle[256];
	char texts[16 * PMS_KIB];
};

/* False if it does not fit. */
bool pms_request_pack(struct pms_request *request, const struct pms_event_list *list,
		      const char *bundle);
/*
 * Turns offsets back into pointers and clamps every count, so that a damaged request does no harm.
 * Call it on a private copy, which no other process can change.
 */
void pms_request_unpack(struct pms_request *request);
