/* The formats of 'pmshim export'. Each is one file that defines a `struct exporter`, and one row of
 * the table in exporters.c. */
#pragma once

#include "export/export.h"

/* The table's row at `index`, or NULL after the last. */
const struct exporter *exporter_at(size_t index);
