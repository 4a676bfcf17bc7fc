/* RFC 4180. */
#pragma once

#include <stdio.h>

/* One field, without the comma. It stays text in a spreadsheet, and on a terminal. */
void csv_text(FILE *out, const char *text);
