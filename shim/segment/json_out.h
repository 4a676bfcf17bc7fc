/* Writes JSON to a descriptor with no allocation and no libc: safe in a signal handler. */
#pragma once

#include "rt/base.h"

struct pms_json {
	int fd;
	int (*sink)(const char *text, size_t length); /* if not NULL, used instead of `fd` */
	int error; /* the first -errno; nothing is written after it */
	bool comma_due, line_due;
	size_t length;
	char buffer[8192];
};

/* In all of these `key` is NULL inside an array. `bracket` is one of {, [, } and ]. */
void pms_json_open(struct pms_json *json, const char *key, char bracket);
void pms_json_close(struct pms_json *json, char bracket);
/* A byte that is not part of valid UTF-8 becomes the text \xNN. */
void pms_json_text(struct pms_json *json, const char *key, const char *text);
void pms_json_number(struct pms_json *json, const char *key, uint64_t number);
void pms_json_hundredths(struct pms_json *json, const char *key, uint64_t hundredths);
void pms_json_bool(struct pms_json *json, const char *key, bool value);
/* Puts the next value on a new line. */
void pms_json_line(struct pms_json *json);
/* Flushes the buffer. Returns 0 or -errno. */
int pms_json_finish(struct pms_json *json);
