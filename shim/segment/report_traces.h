/* The part of the report writer that deals with the traces of slow calls. */
#pragma once

#include "segment/report_rows.h"

/* Writes nothing if no hook keeps traces. */
void pms_report_traces(const struct pms_writer *w);
