/* The part of the report writer that deals with rows. */
#pragma once

#include "segment/figures.h"
#include "segment/json_out.h"
#include "segment/report_options.h"

struct pms_writer {
	const struct pms_arena *arena;
	const struct pms_header *header;
	const struct pms_report_options *how;
	struct pms_json *json;
	struct pms_row_copy *copy;	 /* a buffer for the row being written */
	unsigned events, modules, hooks; /* how many of each the report lists */
	bool supported[PMS_EVENTS_MAX];
};

/* Converts clock ticks to nanoseconds. Amounts of other events are returned as they are. */
uint64_t pms_report_in_unit(const struct pms_writer *w, unsigned event, uint64_t amount);
/* Whether the event is above zero in any row. */
bool pms_report_has_moved(const struct pms_writer *w, unsigned event);
/* Writes a thread's totals, which the report calls "whole". */
void pms_report_thread_totals(const struct pms_writer *w, const struct pms_thread_record *thread);
/* Writes the key of the row in w->copy, if it has one. */
void pms_report_key(const struct pms_writer *w);
void pms_report_rows(const struct pms_writer *w, const struct pms_thread_record *thread, bool live);
