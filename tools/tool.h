/* What every part of the tool uses: messages, memory, and text that is safe on a terminal. */
#pragma once

#include "rt/base.h"

enum { STATUS_BAD_INPUT = 2, STATUS_RUN_FAILED = 125, STATUS_CANNOT_EXECUTE, STATUS_NOT_FOUND };

/* One line on stderr: a subject, a cause and a next step. */
PMS_PRINTF(1) void complain(const char *format, ...);
/* The same, for a parser of settings. */
void complain_line(const char *line);
/* One line on stdout, made printable. */
PMS_PRINTF(1) void print_line(const char *format, ...);

/* These exit when memory runs out. */
void *checked(void *pointer);
PMS_PRINTF(1) char *format_text(const char *format, ...);
/* A copy with control characters and invalid UTF-8 spelled as \xNN. */
char *printable(const char *text);
