/* Writes fields of CSV, as RFC 4180 defines it. */
#pragma once

#include <stdio.h>

/* Writes one field, without a comma. It is escaped so that neither a spreadsheet nor a terminal
 * acts on it. */
void csv_text(FILE *out, const char *text);
