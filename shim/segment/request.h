/* A choice of events, already encoded, as the tool hands it to a running process. */
#pragma once

#include "events/events.h"

#define PMS_REQUEST_METRICS 128

/* In transit, each pointer to a text is its offset in `texts`, plus one. */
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
/* Makes a private copy usable, whatever is in it. */
void pms_request_unpack(struct pms_request *request);
